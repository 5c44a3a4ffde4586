/* The web page's files, and the few routes that only it uses. None is part of the contract. */
#pragma once

#include "control/http/route.h"

extern const struct http_route web_page_routes[];

/* embed.py writes these two, in one order, from the files in page/. */
extern const struct http_route web_file_routes[];
extern const char *const web_file_texts[];

http_handler web_file;

#define WEB_FILE_ROUTE(its_path, type) \
	{ \
		"GET", (its_path), .handle = web_file, .media_type = (type), .is_public = true \
	}

/* The page's address, from the server's record. A browser does not send the token in it. */
char *web_address(const json_t *record, bool is_read_only);
