/* The route table as an OpenAPI 3.0 document. */
#pragma once

#include <jansson.h>

json_t *openapi_document(void);
