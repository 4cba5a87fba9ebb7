"""Processor time and peak memory of `gatherer validate`, beside xmlschema on its own.

    python benchmarks/validation.py [RECORDS]

Each case runs on a made-up feed of RECORDS records, and on one ten times as large. Time is the sum
over the command's processes, and memory is that of the largest.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

XSD = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:element name="feed"><xs:complexType><xs:sequence>
  <xs:element name="item" maxOccurs="unbounded"><xs:complexType><xs:sequence>
    <xs:element name="id" type="xs:int"/><xs:element name="title" type="xs:string"/>
    <xs:element name="price" type="xs:decimal"/>
  </xs:sequence>{item}</xs:complexType></xs:element>
</xs:sequence>{feed}</xs:complexType></xs:element></xs:schema>"""
RNG = """<element name="feed" xmlns="http://relaxng.org/ns/structure/1.0"><oneOrMore>
<element name="item"><element name="id"><text/></element><element name="title"><text/></element>
<element name="price"><text/></element></element></oneOrMore></element>"""
ON_RECORDS = XSD.format(item='<xs:assert test="price gt 0"/>', feed="")
GATHERER = ["-m", "gatherer", "validate", "feed.xml", "--schema", "schema"]
PEER = ["-c", "import xmlschema; xmlschema.XMLSchema11('schema').validate('feed.xml')"]
CASES = {
    "XSD 1.0": (XSD.format(item="", feed=""), GATHERER),
    "XSD 1.1, an assertion on each record": (ON_RECORDS, GATHERER),
    "the same, xmlschema on its own": (ON_RECORDS, PEER),
    "XSD 1.1, an assertion on the root": (
        XSD.format(item="", feed='<xs:assert test="count(item) gt 0"/>'),
        GATHERER,
    ),
    "RELAX NG": (RNG, GATHERER),
}


def write_feed(path: Path, records: int) -> None:
    with path.open("w") as feed:
        feed.write("<feed>\n")
        for number in range(records):
            fields = f"<id>{number}</id><title>{'Steel kettle ' * 15}</title><price>9.90</price>"
            feed.write(f"<item>{fields}</item>\n")
        feed.write("</feed>\n")


def measure(arguments: list[str], folder: Path) -> str:
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    records = int(sys.argv[1]) if sys.argv[1:] else 5000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (records, records * 10):
            write_feed(folder / "feed.xml", count)
            print(f"{count:,} records, {(folder / 'feed.xml').stat().st_size / 1e6:.1f} MB")
            for case, (schema, arguments) in CASES.items():
                (folder / "schema").write_text(schema)
                print(f"  {case}: {measure(arguments, folder)}", flush=True)


if __name__ == "__main__":
    main()
