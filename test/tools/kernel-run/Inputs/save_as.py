"""usage: save_as.py FILE

Saves IR again as editors do, with an accent in each comment and message.
"""

import sys
from pathlib import Path

text = "// é\n" + Path(sys.argv[1]).read_text().replace("not positive", "négatif")
windows = text.replace("\n", "\r\n")
forms = {
    "plain": text.encode(),
    "crlf": windows.rstrip().encode(),
    "marked": windows.encode("utf-8-sig"),
    "utf16le": f"\ufeff{windows}".encode("utf-16-le"),
    "utf16be": f"\ufeff{text}".encode("utf-16-be"),
}
for name, data in forms.items():
    Path(name).mkdir()
    Path(name, "k.mlir").write_bytes(data)
