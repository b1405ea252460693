from typing import Literal

Format = Literal["jsonl", "csv", "text", "html", "links", "raw"]
