openapi: 3.0.3
info:
  title: Coracle
  version: "1"
  description: >-
    The Open Inference Protocol, KServe's v1, PaddleX's OCR and layout parsing, and routes for pictures and documents. A later
    release may add fields to any answer. A body may have the Content-Encoding gzip or deflate.
security: [{token: []}, {}]
paths:
  /:
    get:
      summary: The page for browsers, or KServe's liveness for a client that accepts JSON and not HTML
      security: []
      responses:
        "200":
          description: Either
          content:
            text/html: {}
            application/json: {schema: {type: object, additionalProperties: false, properties: {status: {type: string}}}}
  /page.js: &file
    get: {summary: A file of the server's own, security: [], responses: {"200": {description: The file}}}
  /page.css: *file
  /openapi.yaml: *file
  /metrics:
    get:
      summary: Prometheus metrics
      responses: {"200": {description: The metrics, content: {text/plain: {}}}, default: &failure {$ref: "#/components/responses/Failure"}}
  /health:
    get:
      summary: Readiness, in PaddleX's form
      security: []
      responses:
        "200":
          description: Ready
          content:
            application/json:
              schema: {type: object, additionalProperties: false, properties: &paddleX {logId: {type: string}, errorCode: {type: integer}, errorMsg: {type: string}}}
        default: *failure
  /v2/health/live: &health
    get:
      summary: Liveness, or readiness, which lasts from loading to shutting down
      security: []
      responses:
        "200":
          description: It is so
          content: {application/json: {schema: {type: object, additionalProperties: false, properties: {live: {type: boolean}, ready: {type: boolean}}}}}
        default: *failure
  /v2/health/ready: *health
  /v2:
    get:
      summary: The server, and among its extensions the routes for pictures that it has models for
      responses:
        "200":
          description: Its description
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                properties: {name: {type: string}, version: {type: string}, extensions: &strings {type: array, items: {type: string}}}
        default: *failure
  /v2/models: &models
    get:
      summary: The models that are served for tensors
      responses:
        "200":
          description: Their names, and why any others could not be loaded
          content:
            application/json:
              schema: {type: object, additionalProperties: false, properties: {models: *strings, not_ready: {type: object, additionalProperties: {type: string}}}}
        default: *failure
  /v1/models: *models
  /v2/models/{name}:
    parameters: &name [{name: name, in: path, required: true, schema: {type: string}}]
    get: &describe
      summary: A model's inputs and outputs; a free dimension is -1
      responses:
        "200":
          description: Its description
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                properties:
                  {name: {type: string}, versions: *strings, platform: {type: string}, inputs: &tensors {type: array, items: {$ref: "#/components/schemas/Tensor"}}, outputs: *tensors}
        default: *failure
  /v2/models/{name}/ready:
    parameters: *name
    get: &ready
      summary: A model's readiness
      security: []
      responses:
        "200": &readiness
          description: Whether it is ready, and if not why
          content:
            application/json: {schema: {type: object, additionalProperties: false, properties: {name: {type: string}, ready: {type: boolean}, error: {type: string}}}}
        "503": *readiness
        default: *failure
  /v2/models/{name}/infer:
    parameters: *name
    post: &infer
      summary: Run a model
      parameters:
        - name: Inference-Header-Content-Length
          in: header
          description: The bytes of JSON before the binary tensors. With 0, the whole body is the model's one input.
          schema: {type: integer, minimum: 0}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                id: {type: string}
                inputs: *tensors
                outputs: {type: array, items: {type: object, properties: {name: {type: string}, parameters: {type: object, properties: {binary_data: {type: boolean}}}}}}
                parameters: {type: object, properties: {binary_data_output: {type: boolean}}}
          application/octet-stream: &binary {schema: {type: string, format: binary}}
      responses:
        "200":
          description: The outputs
          content:
            application/json:
              schema: {type: object, additionalProperties: false, properties: {id: {type: string}, model_name: {type: string}, model_version: {type: string}, outputs: *tensors}}
            application/octet-stream: *binary
        default: *failure
  /v2/models/{name}/versions/{version}:
    parameters: &versioned [{name: name, in: path, required: true, schema: {type: string}}, {name: version, in: path, required: true, schema: {type: string, enum: ["1"]}}]
    get: *describe
  /v2/models/{name}/versions/{version}/ready: {parameters: *versioned, get: *ready}
  /v2/models/{name}/versions/{version}/infer: {parameters: *versioned, post: *infer}
  /v1/models/{name}: {parameters: *name, get: *ready}
  /v1/models/{name}:predict:
    parameters: *name
    post:
      summary: Run a model on rows, or on objects with a row of each input, or on one object with all the rows of each
      requestBody: {content: {application/json: {schema: {type: object, properties: {instances: {}, inputs: {}}}}}}
      responses:
        "200": {description: The first output, content: {application/json: {schema: {type: object, additionalProperties: false, properties: {predictions: {}}}}}}
        default: *failure
  /ocr:
    post:
      summary: Lines of text. PaddleX's JSON gets PaddleX's answer.
      parameters:
        - &pages {name: pages, in: query, description: "Such as 2-5 or 1,3,7-", schema: {type: string}}
        - &dpi {name: dpi, in: query, description: At which PDF pages are drawn; the default is 200, schema: {type: number, minimum: 0, maximum: 2400}}
        - &password {name: X-PDF-Password, in: header, schema: {type: string}}
        - &minScore {name: min_score, in: query, schema: {type: number, minimum: 0, maximum: 1}}
        - {name: words, in: query, description: Give each line its words, schema: {type: boolean}}
      requestBody:
        content:
          application/json: &paddleXRequest {schema: {$ref: "#/components/schemas/PaddleXRequest"}}
          multipart/form-data: &form {schema: {type: object, properties: {file: {type: string, format: binary}}}}
          "*/*": *binary
      responses:
        "200":
          description: The lines
          content: {application/json: {schema: {oneOf: [&picture {$ref: "#/components/schemas/Picture"}, &paddleXAnswer {$ref: "#/components/schemas/PaddleXAnswer"}]}}}
        default: *failure
  /classify:
    post:
      summary: Classes, or an embedding
      parameters: [*pages, *dpi, *password, {name: top, in: query, schema: {type: integer, minimum: 0}}]
      requestBody: &upload {content: {multipart/form-data: *form, "*/*": *binary}}
      responses: &pictureResponses {"200": {description: What was found, content: {application/json: {schema: *picture}}}, default: *failure}
  /detect:
    post: {summary: "Boxes, with any masks or keypoints", parameters: [*pages, *dpi, *password, *minScore], requestBody: *upload, responses: *pictureResponses}
  /segment:
    post: {summary: A class for each pixel, parameters: [*pages, *dpi, *password], requestBody: *upload, responses: *pictureResponses}
  /document:
    post:
      summary: A document, sent page by page as it is read
      parameters:
        - *pages
        - *dpi
        - *password
        - name: format
          in: query
          description: csv is a ZIP archive of the tables. preview has a Page on each line, with page_count and a JPEG of it as preview.
          schema: {type: string, enum: [markdown, json, text, hocr, csv, pdf, preview], default: markdown}
        - {name: force_ocr, in: query, description: Ignore a PDF's own text, schema: {type: boolean}}
      requestBody: *upload
      responses:
        "200":
          description: The document
          headers: {X-Warning: {description: Something in the request that was not followed, schema: {type: string}}}
          content:
            application/json:
              schema: {type: object, additionalProperties: false, properties: {file: {type: string}, pages: {type: array, items: {$ref: "#/components/schemas/Page"}}}}
            text/markdown: {}
            text/plain: {}
            text/html: {}
            application/pdf: {}
            application/zip: {}
            application/x-ndjson: {}
        default: *failure
  /layout-parsing:
    post:
      summary: Markdown and blocks for each page, as PP-StructureV3's server gives them
      parameters: [*pages, *dpi, *password]
      requestBody: {content: {application/json: *paddleXRequest}}
      responses: {"200": {description: The pages, content: {application/json: {schema: *paddleXAnswer}}}, default: *failure}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed only if the server was given one}
  responses:
    Failure:
      description: "400 bad input, 401, 404, 405, 408 a slow upload, 413 over a limit, 415 an unknown encoding, 422 not supported, 429 busy, 503 not ready, 504 a slow run"
      content:
        application/json: {schema: {type: object, additionalProperties: false, required: [error], properties: {<<: *paddleX, error: {type: string}}}}
  schemas:
    Tensor:
      type: object
      additionalProperties: false
      required: [name, datatype, shape]
      properties:
        name: {type: string}
        datatype: {type: string, enum: [BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FP16, FP32, FP64]}
        shape: &integers {type: array, items: {type: integer}}
        data: {description: Flat or nested. NaN and infinity come back as null.}
        parameters: {type: object, properties: {binary_data_size: {type: integer}, lod: {type: string, example: "[[0,3,7]]"}}}
    Text:
      type: object
      additionalProperties: false
      properties:
        text: {type: string}
        score: {type: number}
        box: &corners {type: array, items: *integers, description: "Four corners, clockwise from the one that is top left when the page is upright"}
        words: {type: array, items: {$ref: "#/components/schemas/Text"}}
        upside_down: {type: boolean, description: On the upright page}
    Found:
      type: object
      additionalProperties: false
      properties:
        class: {type: integer}
        label: {type: string}
        score: {type: number}
        share: {type: number, description: Of the picture's pixels}
        box: &box {type: array, items: {type: integer}, description: "Left, top, right and bottom"}
        corners: *corners
        mask: {type: array, items: {type: integer}, description: "Lengths of runs in the box, outside the object and inside it by turns"}
        keypoints: {type: array, items: {type: array, items: {type: number}}, description: "x, y and score"}
    Picture:
      description: The first page, with the fields of its route. A PDF, or a TIFF of several pages, also has each page in pages.
      type: object
      additionalProperties: false
      properties:
        width: {type: integer}
        height: {type: integer}
        dpi: {type: number}
        turn: {type: integer, description: Degrees counter-clockwise that make it upright}
        lines: {type: array, items: {$ref: "#/components/schemas/Text"}}
        left_out: {type: integer, description: Lines that scored too low}
        classes: &found {type: array, items: {$ref: "#/components/schemas/Found"}}
        embedding: {type: array, items: {type: number}}
        objects: *found
        regions: *found
        mask: &base64 {type: string, format: byte, description: "A picture file; a mask is a PNG whose palette's indexes are the classes, or whose greys are opacities"}
        warnings: *strings
        error: {type: string, description: Why this page could not be read}
        page: {type: integer}
        page_count: {type: integer}
        pages: {type: array, items: *picture}
    Page:
      description: Its boxes are in the upright, straightened page; to_picture is the affine map back.
      type: object
      additionalProperties: false
      properties:
        page: {type: integer}
        width: {type: integer}
        height: {type: integer}
        dpi: {type: number}
        turn: {type: integer}
        skew: {type: number}
        to_picture: {type: array, items: {type: number}}
        text_layer: {type: boolean}
        warnings: *strings
        error: {type: string}
        blocks:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              kind: {type: string, description: "title, heading, paragraph, list, table, picture, caption, header, footer or page_number"}
              box: *box
              text: {type: string}
              level: {type: integer}
              continues: {type: boolean}
              items: {type: array, items: {type: object, properties: {marker: {type: string}, text: {type: string}, depth: {type: integer}, lines: *integers}}}
              table:
                type: object
                properties:
                  rows: {type: integer}
                  columns: {type: integer}
                  cells:
                    type: array
                    items:
                      type: object
                      properties:
                        {row: {type: integer}, column: {type: integer}, row_span: {type: integer}, column_span: {type: integer}, text: {type: string}, box: *box, lines: *integers}
              lines:
                type: array
                items:
                  type: object
                  properties:
                    text: {type: string}
                    box: *box
                    turn: {type: integer}
                    words: {type: array, items: {type: object, properties: {text: {type: string}, box: *box, score: {type: number}}}}
    PaddleXRequest:
      description: An option that is not followed is named in the answer's warnings.
      type: object
      required: [file]
      properties:
        file: {type: string, description: "In base64, and never an address"}
        fileType: {type: integer, description: The contents decide}
        logId: {type: string}
        visualize: {type: boolean, default: true}
        useDocOrientationClassify: {type: boolean}
        useTextlineOrientation: {type: boolean}
        textDetLimitSideLen: {type: integer}
        textDetLimitType: {type: string, enum: [min, max]}
        textDetThresh: {type: number}
        textDetBoxThresh: {type: number}
        textDetUnclipRatio: {type: number}
        textRecScoreThresh: {type: number}
        returnWordBox: {type: boolean, description: For /ocr}
        returnMarkdownImages: {type: boolean, default: true, description: For /layout-parsing}
        markdownIgnoreLabels: *strings
    PaddleXAnswer:
      type: object
      additionalProperties: false
      required: [result]
      properties:
        <<: *paddleX
        warnings: *strings
        result:
          type: object
          additionalProperties: false
          properties:
            dataInfo: {type: object, properties: {type: {type: string, enum: [image, pdf, tiff]}, width: {type: integer}, height: {type: integer}, numPages: {type: integer}, pages: {type: array, items: {type: object}}}}
            ocrResults:
              type: array
              items: {type: object, additionalProperties: false, properties: {prunedResult: {type: object}, ocrImage: *base64, error: {type: string}}}
            layoutParsingResults:
              type: array
              items:
                type: object
                additionalProperties: false
                properties:
                  prunedResult: {type: object}
                  markdown: {type: object, properties: {text: {type: string}, isStart: {type: boolean}, isEnd: {type: boolean}, images: &images {type: object, additionalProperties: *base64}}}
                  outputImages: *images
                  error: {type: string}
