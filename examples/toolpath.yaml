sources:
  shop:
    from: shop.yaml
    base_url: ${SHOP_URL:-http://127.0.0.1:8765}
    credentials:
      token: ${SHOP_TOKEN}

sync_every: 15m
hold_writes: true
audit: audit.jsonl

arguments:
  - tools: [searchCustomers]
    forbid: [email]

views:
  support:
    read_only: strict
    pinned: [getOrder]
  billing:
    deny: ["delete*"]
    writes: confirm

callers:
  ada:
    token: ${ADA_TOKEN}
    view: billing
    credentials:
      shop:
        token: ${ADA_SHOP_TOKEN}
  helpdesk-bot:
    token: ${BOT_TOKEN}
    view: support
