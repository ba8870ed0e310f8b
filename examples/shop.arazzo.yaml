arazzo: 1.0.1
info: {title: Shop workflows, version: "1"}
sourceDescriptions:
  - {name: shop, url: ./shop.yaml, type: openapi}
workflows:
  - workflowId: order-the-bestseller
    summary: Order the bestselling product for a customer
    inputs:
      type: object
      required: [email]
      properties:
        email: {type: string, description: The customer’s address.}
        quantity: {type: integer}
    steps:
      - stepId: find-customer
        operationId: searchCustomers
        parameters:
          - {name: email, in: query, value: $inputs.email}
        outputs:
          id: $response.body#/results/0/id
      - stepId: find-product
        operationId: listBestsellers
        outputs:
          id: $response.body#/items/0/id
      - stepId: order
        operationId: createOrder
        requestBody:
          contentType: application/json
          payload:
            customer_id: $steps.find-customer.outputs.id
            product_id: $steps.find-product.outputs.id
            quantity: $inputs.quantity
            shipping: standard
        successCriteria:
          - condition: $statusCode == 201
          - condition: $response.body#/status == 'paid'
        outputs:
          id: $response.body#/id
          total: $response.body#/total
    outputs:
      order: $steps.order.outputs.id
      total: $steps.order.outputs.total
