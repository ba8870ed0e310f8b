# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

pos:
  entities:
    item:
      name: [name, sku, code]
      also: [product, menu_item]
      fields:
        absent_at_location_ids[]: {is: location.id}
        variations[].item_id: {is: item.id}
    location:
      name: [name, business_name]
      also: [store, branch]
    merchant:
      also: [seller]
    modifier_group:
      name: [name, alternate_name]
    order:
      name: [title, order_number, reference_id]
      fields:
        line_items[].modifiers[].modifier_group_id: {is: modifier_group.id, type: string}
    modifier:
      name: [name, alternate_name]
      also: [add_on]
    tender:
      name: [label, key]
      also: [payment_method, tender_type]
  tools:
    POST /pos/items:
      parameters:
        absent_at_location_ids: {is: location.id}
    PATCH /pos/items/{id}:
      parameters:
        absent_at_location_ids: {is: location.id}

# studied: 00486f40b9e4 00c7e888a8cb 04a9b4730bc9 05389681923a 09596f9f235e 129bded63025 15c7662d028b 17fba316c52e
# studied: 1869f82fd996 1a8f19c7b90f 1b3873c12ddb 1bccd9f2c3d6 1fe3a7cddcda 25fb750c34a2 338d733e9190 3603667c8f92
# studied: 3c775dd3b6f9 3d555bc43209 4263f88a4861 48541c2a47c2 575d4f4be2c3 57eb1a414e2f 5eca8411fbc6 67cd524d5d89
# studied: 7aa775260a64 8c986e6f15d2 8e623f67827a 91232b592d5d 9bf9d4e6f31a a35e8b014cd1 a74d461d9995 a79afa9d9252
# studied: ae03cc064c40 af27ead4462a b07c8887224c b15761979693 b561d9bcdf20 b81df3090e12 b96bdd5b00db d6e187ddfa1c
# studied: dff8f39431c3 e0175f194b68 e7bf1441c737 f216c2bef3e7 f21ae6c6e9d9 fd2cb89e48ef
