# yaml-language-server: $schema=../docs/map.schema.json
helpdesk:
  entities:
    ticket:
      fields:
        customer_id: {is: shop/customer.id}
