# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

billing:
  parameters:
    account_ref: {is: crm/customer.id}
    acct: {is: crm/customer.id}
  entities:
    invoice:
      fields:
        account_ref: {is: crm/customer.id}
      also: [bill]
      created: issued
    sub:
      also: [subscription]
      fields:
        acct: {is: crm/customer.id}
    balance:
      fields:
        account_ref: {is: crm/customer.id}
  tools:
    GET /health:
      description: Check that billing is up.
      examples: [is billing running]
    GET /v1/accounts/{account_ref}/balance:
      description: Get what a customer owes.
      examples: [what do they owe us, outstanding amount]
    GET /v1/invoices:
      description: "List invoices, by customer or status."
      examples: [find unpaid bills, overdue bills of a client]
    POST /v1/invoices:
      description: Create an invoice.
      examples: [bill a client, charge a customer]
    GET /v1/invoices/{invoice_no}:
      description: Get one invoice.
      examples: [show this bill, look up a bill by number]
    POST /v1/invoices/{invoice_no}/refund:
      description: Refund an invoice.
      examples: [give the money back, reimburse a payment]
    POST /v1/invoices/{invoice_no}/void:
      description: Void an invoice.
      examples: [cancel a bill, annul a wrong charge]
    GET /v1/subs:
      description: "List a customer's subscriptions."
      examples: [which plan are they on, recurring plans of a client]
    GET /v1/subs/{sub_id}/cancel:
      description: Cancel a subscription.
      effect: write
      examples: [end their plan, stop recurring billing]

crm:
  entities:
    customer:
      also: [client, company]
    rep:
      also: [sales_rep, account_manager]
  tools:
    GET /customers:
      examples: [find a client by name, which companies do we serve]
    POST /customers:
      examples: [add a new client, sign up a company]
    PATCH /customers/{id}:
      examples: ["upgrade a client's tier", change the account manager]
    GET /customers/{cid}/contacts:
      examples: [who works at this company, people to email at a client]

helpdesk:
  parameters:
    org: {is: crm/customer.id}
    requester: {is: crm/contact.id}
  entities:
    ticket:
      fields:
        org: {is: crm/customer.id}
        requester: {is: crm/contact.id}
        related_invoice: {is: billing/invoice.invoice_no}
      also: [case, support_request]
  tools:
    POST /api/tickets/search:
      examples: [look for cases about logins]
    PUT /api/tickets/{tid}/assign:
      examples: [hand this case to a colleague, who should handle it]
      parameters:
        to: {is: agent.uid}

# If it only reads, state so: helpdesk > POST /api/tickets/search
# studied: 0157deae9edb 0272892efcb1 0b089f954be3 1457edaf5775 2ab0753760d4 33a9e93beec6 41bed810beb4 48790bc0426e
# studied: 505cf8d1f0ab 69e7785b8953 722705a1f8c3 75192cec9c4a 83cdfcc1eeab 87a30e2f97a4 9c82b0ee1a04 9d88df002981
# studied: b6a296da066f b7829ff5b6ac bab8a5a491f5 bfa489c26e09 c962a822939f d99180b3711a dd51846d4705 e02420b5871a
# studied: e18a13738fc4 e8a7159c6425 fc77bc6dca51 fd4a83a80529
