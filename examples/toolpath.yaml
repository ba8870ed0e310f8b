sources:
  shop:
    from: shop.yaml
    base_url: ${SHOP_URL:-http://127.0.0.1:8765}
    credentials:
      token: ${SHOP_TOKEN}

sync_every: 15m
hold_writes: true
audit: audit.jsonl

views:
  support:
    read_only: true
  billing:
    deny: ["delete*"]
    pinned: [getOrder]
    writes: confirm
    approvers: [ada]

callers:
  ada:
    token: ${ADA_TOKEN}
    view: support
  billing-bot:
    token: ${BOT_TOKEN}
    view: billing
