# yaml-language-server: $schema=../docs/map.schema.json
shop:
  entities:
    customer:
      also: [shopper]
  tools:
    POST /orders/{order_id}/refund:
      examples: [give the money back, "Ada wants to return her teapot"]
