# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

books-api:
  entities:
    volume:
      name: [volumeInfo.title]
      also: [book, ebook]
      fields:
        volumeInfo.authors[]: {is: none}
        volumeInfo.categories[]: {is: none}
        volumeInfo.mainCategory: {is: none}
    annotation:
      name: [selectedText]
      also: [highlight, note]
      fields:
        data: {is: none}
    offline_metadata:
      also: [offline_dictionary]
    bookshelf:
      also: [shelf]
    reading_position:
      also: [reading_progress]
    promooffer:
      also: [promo_offer, offer, promotion]
      fields:
        items[].author: {is: none}
    category:
      also: [genre]
    layersummary:
      also: [layer_summary]
    layer_annotation:
      name: [selectedText]
      also: [volumeannotation, volume_annotation]
      fields:
        data: {is: none}
    data:
      name: [data.common.title]
      also: [dictionary_annotationdata, geo_annotationdata, annotation_data]
  tools:
    POST /books/v1/cloudloading/updateBook:
      parameters:
        author: {is: none}
    POST /books/v1/mylibrary/annotations:
      parameters:
        data: {is: none}
    PUT /books/v1/mylibrary/annotations/{annotationId}:
      parameters:
        data: {is: none}
    GET /books/v1/mylibrary/bookshelves/{shelf}/volumes:
      parameters:
        q: {searches: [volumeInfo.title]}
        showPreorders: {widest: true}
    GET /books/v1/users/{userId}/bookshelves/{shelf}/volumes:
      parameters:
        showPreorders: {widest: true}
    GET /books/v1/volumes:
      parameters:
        q: {searches: [volumeInfo.title, "volumeInfo.authors[]"]}
    POST /books/v1/promooffer/accept:
      parameters:
        offerId: {is: promooffer.id}
    POST /books/v1/promooffer/dismiss:
      parameters:
        offerId: {is: promooffer.id}
    GET /books/v1/volumes/{volumeId}/layers/{layerId}/annotations/{annotationId}:
      parameters:
        annotationId: {is: layer_annotation.id}
    GET /books/v1/volumes/{volumeId}/layers/{layerId}/data:
      parameters:
        annotationDataId: {is: data.id, filters: id, op: in}

# studied: 024f6dc97805 0539a52bb4a0 0b465500c078 0bbc85d52bfb 1513e30181f0 1aa6a22722b0 332a084d689a 367785d90916
# studied: 371a2636c821 372b5e6683d2 420d3fd6822d 4588bb7cc89b 4b0ed843bfad 52976772c3cf 5898b5b2cbab 58de2a8358ce
# studied: 6247e92c23bd 7210f954fef7 7ea551c4b35d 7efa6c565b1e 8a38f05adb5e 8c1f6f77770e 8cd48fc3298f 94f0d5992900
# studied: 9c378a6997a5 9c777612a508 9d211f0cf921 a3c07fdc950a a8b96d9044ee a934d66d0fb5 ab479311ae02 ab93688c2da1
# studied: ac0745feb77e ad3268af96bb b6029c3cfd3c bdb1cd683a61 be7bd23407bb c7e49d626e29 c83ccaf76b19 ca216609f315
# studied: d16824b961e7 d2100b4ecbe8 d2242aa8020c d2ad5f70a623 e23672b8b510 e6c0f26bf2d3 ed2c4ffe936f f1944cfb192d
# studied: f36dd417af53 f5b3d73678c5 fa082108ce06
