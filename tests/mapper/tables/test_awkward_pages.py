"""Made-up pages in the styles of real ones, each with the tables that a reader would expect."""

import json

import pytest

from dtd.reading.documents import Document
from mapper.html.page import read_page
from mapper.tables.grouping import group_by_table
from mapper.tables.html_tables import page_tables
from mapper.tables.writers import tables_as_json

NO_TABLE: list[tuple[str, int, list[object]]] = []


def rows(*lines: str, cell: str = "td") -> str:
    """Rows whose cells are set apart by bars."""
    cells = ("".join(f"<{cell}>{text}</{cell}>" for text in line.split("|")) for line in lines)
    return "".join(f"<tr>{each}</tr>" for each in cells)


def head(*lines: str) -> str:
    return rows(*lines, cell="th")


# Each table is its columns, how many rows it has, and its last row.
PAGES = {
    "statistics with stacked headers, flags and a source": (
        "<html lang=de><table><thead><tr><th rowspan=2>Land<th colspan=2>Einwohner"
        "<th rowspan=2>Anteil<sup>1</sup><tr><th>2022<th>2023</thead>"
        "<tfoot><tr><td colspan=4>1: Vorläufig. Quelle: Amt</tfoot>"
        + rows("Nord|1 204 331|1 210 002|12,5", "Ost|.|988 100|x", "Süd|877 120|880 413 p|9,1")
        + "</table>",
        [
            (
                "Land:text|Einwohner 2022:integer|Einwohner 2023:integer|Anteil:decimal",
                3,
                ["Süd", 877120, 880413, 9.1],
            )
        ],
    ),
    "a filing with signs in cells of their own": (
        "<table><tr><td><td><td colspan=7><b>Year ended December 31,</b>"
        "<tr><td><td><td colspan=3><b>2023</b><td><td colspan=3><b>2022</b>"
        + rows("Revenue||$|12,400|||$|11,050|", "Costs|||(9,100|)|||(8,720|)")
        + "<tr><td>Other<td><td colspan=2>—<td><td><td colspan=2>15<td>"
        + rows("Net loss||$|(300|)||$|2,345|")
        + "</table>",
        [
            (
                "column 1:text|Year ended December 31, 2023:integer"
                "|Year ended December 31, 2022:integer",
                4,
                ["Net loss", -300, 2345],
            )
        ],
    ),
    "standings whose header names each division": (
        "<table>"
        + head("East|W|L|Pct|GB")
        + rows("Hawks|10|2|.833|—", "Owls|8|4|.667|2")
        + head("West|W|L|Pct|GB")
        + rows("Bears|7|5|.583|—", "Foxes|6|7|.462|1.5")
        + "</table>",
        [
            (
                "East:text|W:integer|L:integer|Pct:decimal|GB:decimal|group:text",
                4,
                ["Foxes", 6, 7, 0.462, 1.5, "West"],
            )
        ],
    ),
    "an encyclopedia's sort keys and references": (
        "<html lang=en><table class='wikitable sortable'>"
        + head("Name|Opened|Height (m)<sup class=reference><a href=#n>[a]</a></sup>")
        + "<tr><th scope=row><a href=/a>North Tower</a><td><span style='display:none'>"
        "01999-03-04</span>4 March 1999<td><span class=sortkey>7002310</span>310"
        "<tr><th scope=row><a href=/b>Mast</a><td>12 June 2004<sup><a href=#r>[3]</a></sup>"
        "<td>1,204.5</table><table class=navbox>"
        + rows(
            "<a href=/1>Asia</a>|<a href=/2>Towers</a>",
            "<a href=/3>Europe</a>|<a href=/4>Masts</a>",
        )
        + "</table>",
        [("Name:text|Opened:date|Height (m):decimal", 2, ["Mast", "2004-06-12", 1204.5])],
    ),
    "Japanese eras, wide digits and triangles": (
        "<html lang=ja><table>"
        + head("調査日|人口|増減|世帯数")
        + rows("令和5年10月1日|１２，３４５人|120|5,100", "令和6年10月1日|12,300人|△45|5,123")
        + "</table>",
        [
            (
                "調査日:date|人口:integer|増減:integer|世帯数:integer",
                2,
                ["2024-10-01", 12300, -45, 5123],
            )
        ],
    ),
    "a Korean board with a pager": (
        "<html lang=ko><table>"
        + head("번호|제목|등록일|조회")
        + rows("공지|<a href=/0>안내</a>|2024. 3. 1.|1,204")
        + rows(*(f"{n}|<a href=/{n}>소식 {n}</a>|2024. 3. {n}.|{n}0" for n in (5, 4, 3, 2)))
        + "<tr><td colspan=4><a href=?p=1>1</a> <a href=?p=2>2</a> <a href=?p=2>다음</a></table>",
        [("번호:integer|제목:text|등록일:date|조회:integer", 5, [2, "소식 2", "2024-03-02", 20])],
    ),
    "Chinese text with a bold header and no th": (
        "<table><tr><td colspan=3>单位：亿元"
        + rows("<b>地区</b>|<b>产值</b>|<b>增长</b>", "东区|4,312.5|5.2%", "西区|987.1|-0.4%")
        + "<tr><td colspan=3>注：初步核算。</table>",
        [("地区:text|产值:decimal|增长:decimal", 2, ["西区", 987.1, -0.4])],
    ),
    "a header in a table of its own": (
        "<div><table>"
        + head("Code|Last|Time")
        + "</table></div><div><table>"
        + rows("AAA|10.5|16:02", "BBB|7.25|9:30")
        + "</table></div>",
        [("Code:text|Last:decimal|Time:time", 2, ["BBB", 7.25, "09:30:00"])],
    ),
    "a row of units under the names": (
        "<table>"
        + rows("Station|Level|Flow", "|m|m³/s", "Mill|1.20|14.1", "Weir|0.85|9.7", "Ford|0.4|2")
        + "</table>",
        [("Station:text|Level m:decimal|Flow m³/s:decimal", 3, ["Ford", 0.4, 2])],
    ),
    "years as a plain header": (
        "<table>"
        + rows("Crop|2019|2020|2021", "Wheat|410|395|402", "Rye|88|91|79", "Oats|12|15|11")
        + "</table>",
        [("Crop:text|2019:integer|2020:integer|2021:integer", 3, ["Oats", 12, 15, 11])],
    ),
    "numbers with no header": (
        "<table>" + rows("1|Anna|54.2", "2|Boris|55.0", "3|Chloe|57.9") + "</table>",
        [("column 1:integer|column 2:text|column 3:decimal", 3, [3, "Chloe", 57.9])],
    ),
    "a specification": (
        "<table><tr><th colspan=2>Details<tr><th>Weight<td>1.2 kg<tr><th>Colour<td>Red"
        "<tr><th>Ports<td>4</table>",
        [("name:text|value:text", 3, ["Ports", "4"])],
    ),
    "records that run down the page": (
        "<table><tr><th>Day<td>2024-05-01<td>2024-05-02<td>2024-05-03"
        "<tr><th>High<td>21.5<td>19.0<td>23.1<tr><th>Sky<td>Clear<td>Rain<td>Fog</table>",
        [("Day:date|High:decimal|Sky:text", 3, ["2024-05-03", 23.1, "Fog"])],
    ),
    "quotes inside layout, in labelled groups": (
        "<table><tr><td><table>"
        + rows(
            "<a href=/>Home</a>|<a href=/n>News</a>", "<a href=/m>Markets</a>|<a href=/h>Help</a>"
        )
        + "</table><td><table><tr><td colspan=3><b>Americas</b>"
        + rows("<b>Index</b>|<b>Value</b>|<b>Chg</b>", "ALPHA|11122.42|0.15%", "BETA|1293.17|--")
        + "<tr><td colspan=3><b>Europe</b>"
        + rows("<b>Index</b>|<b>Value</b>|<b>Chg</b>", "GAMMA|246.06|%", "DELTA|5915.90|-0.31%")
        + "</table><tr><td>Copyright 2001<td>All rights reserved</table>",
        [
            (
                "Index:text|Value:decimal|Chg:decimal|group:text",
                4,
                ["DELTA", 5915.9, -0.31, "Europe"],
            )
        ],
    ),
    "a total that spans the first columns": (
        "<table>"
        + head("Rank|Nation|Gold")
        + rows("1|Aland|5", "2|Borea|3")
        + "<tr><th colspan=2>Total<th>8</table>",
        [("Rank:integer|Nation:text|Gold:integer", 3, [None, "Total", 8])],
    ),
    "a grid's pager in a table of its own": (
        "<html lang=en-US><table>"
        + head("Permit|Issued|Fee")
        + rows("00412|1/5/2021 9:15:00 AM|$1,250.00", "00413|1/6/2021 2:40:00 PM|$80.00")
        + "<tr><td colspan=3><table>"
        + rows("<span>1</span>|<a href=#>2</a>|<a href=#>3</a>")
        + "</table></table>",
        [("Permit:text|Issued:datetime|Fee:decimal", 2, ["00413", "2021-01-06T14:40:00", 80])],
    ),
    "French rates": (
        "<html lang=fr><table>"
        + head("Date|Taux|Montant")
        + rows("1er février 2023|3,00 %|22&#8239;950 €", "lundi 1 août 2022|2,00 %|1&nbsp;500 €")
        + "</table>",
        [("Date:date|Taux:decimal|Montant:integer", 2, ["2022-08-01", 2, 1500])],
    ),
    "Russian months on a page with no language": (
        "<table>"
        + head("Дата|Курс")
        + rows("5 марта 2024 г.|91,35", "12 мая 2024 г.|90,1")
        + "</table>",
        [("Дата:date|Курс:decimal", 2, ["2024-05-12", 90.1])],
    ),
    "fixtures with a postponed match": (
        "<html lang=en-GB><table>"
        + head("Date|Home|Score|Away|Crowd")
        + rows("Sat 03/02/24|Rovers|2–1|Town|12,004", "Sat 10/02/24|City|0-0|Rovers|9,870")
        + "<tr><td>Tue 05/03/24<td>Town<td>P–P<td>City<td></table>",
        [
            (
                "Date:date|Home:text|Score:text|Away:text|Crowd:integer",
                3,
                ["2024-03-05", "Town", "P–P", "City", None],
            )
        ],
    ),
    "a filter row under the header": (
        "<table><thead>"
        + head("Name|Town|Beds", "<input>|<select><option>All<option>Ayr</select>|<input>")
        + "</thead>"
        + rows("Royal|Ayr|120", "General|Elgin|85")
        + "<tfoot>"
        + head("Name|Town|Beds")
        + "</tfoot></table>",
        [("Name:text|Town:text|Beds:integer", 2, ["General", "Elgin", 85])],
    ),
    "a directory of text alone": (
        "<table><tr bgcolor=#cccccc><td>Office<td>Town<td>Phone"
        + rows("Roads|Ayr|555 0101", "Parks|Elgin|555 0102", "Water|Oban|555 0103")
        + "</table>",
        [("Office:text|Town:text|Phone:text", 3, ["Water", "Oban", "555 0103"])],
    ),
    "an election with a colour column": (
        "<table><tr><th colspan=2>Party<th>Candidate<th>Votes<th>%<th>±%"
        "<tr><td style='background:red'><td>Reds<td>A. Able<td>21,004<td>48.1<td>+2.0"
        "<tr><td style='background:blue'><td>Blues<td>B. Baker<td>19,555<td>44.8<td>−3.1"
        "<tr><td colspan=3>Turnout<td>43,667<td>71.2<td>N/A</table>",
        [
            (
                "Party:text|Candidate:text|Votes:integer|%:decimal|±%:decimal",
                3,
                ["Turnout", "Turnout", 43667, 71.2, None],
            )
        ],
    ),
    "a directory listing": (
        "<table>"
        + head("<img alt='[ICO]'>|Name|Last modified|Size")
        + "<tr><th colspan=4><hr>"
        + rows(
            "<img alt='[TXT]'>|<a href=a>a.txt</a>|04-Jan-2020 10:15|1.2K",
            "<img alt='[TXT]'>|<a href=b>b.txt</a>|15-Feb-2020 08:00|3M",
        )
        + "</table>",
        [
            (
                "Name:text|Last modified:datetime|Size:text",
                2,
                ["b.txt", "2020-02-15T08:00:00", "3M"],
            )
        ],
    ),
    "a spreadsheet saved as a page": (
        "<table>"
        + rows("Table 4. Exports by port|||", "(thousand tonnes)|||", "Port|Coal|Ore|Grain")
        + rows("North|1 200|340|-", "South|980|..|75", "Total|2 180|340|75")
        + rows("Source: Port authority|||", "Figures are rounded.|||")
        + "</table>",
        [("Port:text|Coal:integer|Ore:integer|Grain:integer", 3, ["Total", 2180, 340, 75])],
    ),
    "a header broken over plain rows": (
        "<table>"
        + rows("|Live|Infant|Rate per", "County|births|deaths|1,000 births", "-----|---|---|---")
        + rows("Ash|1,204|6|5.0", "Birch|877|3|3.4", "Cedar|95|*|*")
        + "</table>",
        [
            (
                "County:text|Live births:integer|Infant deaths:integer"
                "|Rate per 1,000 births:decimal",
                3,
                ["Cedar", 95, None, None],
            )
        ],
    ),
    "a first row that is closed": (
        "<table>"
        + head("Garage|Free|Spaces")
        + rows("Castle|closed|closed", "Mill|12|300", "Quay|0|120", "Park|45|80")
        + "</table>",
        [("Garage:text|Free:integer|Spaces:integer", 4, ["Park", 45, 80])],
    ),
    "a header that uses a name twice": (
        "<table>" + head("Player|Att|Yds|Rec|Yds") + rows("Ames|12|54|2|9", "Bly|3|-1|5|61"),
        [
            (
                "Player:text|Att:integer|Yds:integer|Rec:integer|Yds_:integer",
                2,
                ["Bly", 3, -1, 5, 61],
            )
        ],
    ),
    "hours across the top": (
        "<table>"
        + rows("Plant|1|2|3|4|Total", "Dam|10|12|12|9|43", "Wind|3|0|1|7|11", "Gas|8|8|8|8|32"),
        [
            (
                "Plant:text|1:integer|2:integer|3:integer|4:integer|Total:integer",
                3,
                ["Gas", 8, 8, 8, 8, 32],
            )
        ],
    ),
    "columns numbered under the header": (
        "<table>"
        + head("State|Area|People|Share", "(1)|(2)|(3)|(4)")
        + rows("Amar|1,200|12,34,567|4.1", "Bela|950|8,76,543|2.9"),
        [("State:text|Area:integer|People:integer|Share:decimal", 2, ["Bela", 950, 876543, 2.9])],
    ),
    "episodes with a summary under each": (
        "<table>"
        + head("No.|Title|Aired")
        + "".join(
            rows(f"{n}|Part {n}|May {n}, 2010 <span style=display:none>(2010-05-0{n})</span>")
            + f"<tr><td colspan=3>Things happen {n} times."
            for n in (1, 2, 3)
        ),
        [
            (
                "No.:integer|Title:text|Aired:date|note:text",
                3,
                [3, "Part 3", "2010-05-03", "Things happen 3 times."],
            )
        ],
    ),
    "a title and a time above a plain header": (
        "<table><tr><td colspan=2><b>System load</b><td colspan=2>Updated 10:15"
        + rows("Region|Demand|Supply|Gap", "North|410|400|10", "South|220|220|0", "West|90|85|5"),
        [("Region:text|Demand:integer|Supply:integer|Gap:integer", 3, ["West", 90, 85, 5])],
    ),
    "every cell a th": (
        "<table>" + head("Unit|Output|State", "One|120.5|On", "Two|0|Off", "Three|88|On"),
        [("Unit:text|Output:decimal|State:text", 3, ["Three", 88, "On"])],
    ),
    "a mobile label in each cell, and buttons": (
        "<table><thead><tr><th>Fund<th>Price<th></thead>"
        + rows(
            *(
                f"<b class=sr-only>Fund</b>{name}|<b class=d-md-none>Price</b>{price}"
                "|<button>Buy</button>"
                for name, price in (("Growth", "£1.25"), ("Income", "£10.40"))
            )
        ),
        [("Fund:text|Price:decimal|column 3:text", 2, ["Income", 10.4, "Buy"])],
    ),
    "dates across the top": (
        "<table>"
        + rows("Item|31/12/2023|31/12/2022", "Cash|1.200,5|900,0", "Debt|(310,0)|(450,2)")
        + rows("Equity|890,5|449,8"),
        [("Item:text|31/12/2023:decimal|31/12/2022:decimal", 3, ["Equity", 890.5, 449.8])],
    ),
    "columns of links under headings": (
        "<table>"
        + rows("<b>Shop</b>|<b>Help</b>|<b>About</b>")
        + rows(*["<a href=/a>Books</a>|<a href=/b>Returns</a>|<a href=/c>Jobs</a>"] * 3),
        NO_TABLE,
    ),
    "a masthead": (
        "<table>"
        + rows("<img src=logo>|City Water Board|Tel. 555 0100")
        + rows("<a href=/>Home</a>|<a href=/r>Reports</a>|Monday, 4 March 2024")
        + rows("Search <input>|Welcome to our site|<a href=/l>Log in</a>"),
        NO_TABLE,
    ),
    "a login form": (
        "<table>"
        + rows("Name:|<input name=n> (required)", "Password:|<input type=password> Forgot it?")
        + "</table>",
        NO_TABLE,
    ),
    "a grid of products": (
        "<table>"
        + rows(*["|".join(["<a href=/p><img src=p></a><br>Blue mug<br>$4.00"] * 3)] * 4)
        + "</table>",
        NO_TABLE,
    ),
    "a calendar": (
        "<table>"
        + head("M|T|W|T|F|S|S")
        + rows(*("|".join(map(str, range(day, day + 7))) for day in (1, 8, 15, 22)))
        + "</table>",
        NO_TABLE,
    ),
    "a manual's page header": (
        "<table><tr><th colspan=3>4.2 Options<tr><td><a href=a>Prev</a><th>Chapter 4"
        "<td><a href=b>Next</a></table><table>"
        + rows("<a href=a>Prev</a>|<a href=u>Up</a>|<a href=b>Next</a>", "4.1 Start|Home|4.3 End")
        + "</table>",
        NO_TABLE,
    ),
    "bullets laid out as a table": (
        "<table>" + rows("•|Free delivery", "•|Two-year warranty", "•|Made here") + "</table>",
        NO_TABLE,
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_gives_the_tables_that_a_reader_sees(name):
    html, expected = PAGES[name]
    page = read_page(Document.from_bytes("page.html", html.encode()))
    found = json.loads("".join(tables_as_json(group_by_table(page_tables(page)))))["tables"]
    assert [
        (
            "|".join(f"{column['name']}:{column['type']}" for column in table["columns"]),
            len(table["rows"]),
            table["rows"][-1],
        )
        for table in found
    ] == expected
