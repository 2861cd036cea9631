"""Prints, as JSON, where this interpreter and its libraries are."""

import sys

# No module of the current folder may stand in for a standard one.
sys.path = [folder for folder in sys.path if folder]

import json
import site

if sys.version_info < (3, 8):
    sys.exit("it is Python %d.%d, and 3.8 or later is needed" % sys.version_info[:2])

print(
    json.dumps(
        {
            "executable": sys.executable,
            "prefixes": [sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix],
            "modulePath": sys.path,
            "userBase": site.USER_BASE if site.USER_SITE in sys.path else None,
        }
    )
)
