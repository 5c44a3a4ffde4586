"""Writes the C source that holds the page's files, and a route for each: embed.py OUTPUT FILE..."""

import sys
from pathlib import Path

MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def source(files: list[Path]) -> str:
    routes, contents = "", ""
    for file in files:
        path = "/" if file.name == "index.html" else f"/{file.name}"
        escaped = "".join(f"\\{byte:03o}" for byte in file.read_bytes())
        routes += f'\tWEB_FILE_ROUTE("{path}", "{MEDIA_TYPES[file.suffix]}"),\n'
        contents += f'\t"{escaped}",\n'
    return (
        '#include "control/web/routes.h"\n\n'
        f"const struct http_route web_file_routes[] = {{\n{routes}\t{{ 0 }},\n}};\n\n"
        f"const char *const web_file_texts[] = {{\n{contents}}};\n"
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source([Path(name) for name in sys.argv[2:]]))
