openapi: 3.1.0
info: {title: Helpdesk, version: "1"}
paths:
  /tickets:
    get:
      operationId: listTickets
      summary: List all support tickets
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
      responses:
        "200":
          description: The tickets.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Ticket"}}
components:
  schemas:
    Status: {type: string, enum: [open, closed]}
    Ticket:
      type: object
      properties:
        id: {type: integer}
        customer_id: {type: integer}
        status: {$ref: "#/components/schemas/Status"}
        subject: {type: string}
