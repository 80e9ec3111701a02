# The sample service's interface: the input of the openapi-generator workload.
openapi: 3.0.3
info:
  title: Library
  version: "1.0"
paths:
  /books:
    get:
      operationId: listBooks
      responses:
        "200":
          description: Every book, by title.
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Book"
    post:
      operationId: addBook
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Book"
      responses:
        "201":
          description: The book, with its id.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Book"
        "400":
          description: The title or the author is blank or too long.
components:
  schemas:
    Book:
      type: object
      required: [title, author]
      properties:
        id: {type: integer, format: int64, readOnly: true}
        title: {type: string, minLength: 1, maxLength: 255}
        author: {type: string, minLength: 1, maxLength: 255}
