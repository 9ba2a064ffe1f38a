"""Notes in Word, RTF, HTML, PDF and WS/T 500 files."""

import io
import os
import zipfile
from email.message import EmailMessage

import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QImage, QPainter, QPdfWriter, QTextDocument

from bingli.annotation.dates import date_of
from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.problems import Problem
from tests.support import inputs, read, write

NOTE = "咬𬌗痛3天，否认高血压。"


def text_of(path, **options):
    [record] = read(path, **options)
    return record.text


def run(text, font=None):
    fonts = f'<rPr><rFonts ascii="{font}" hAnsi="{font}"/></rPr>' if font else ""
    return f"<r>{fonts}<t>{text}</t></r>"


def field(instruction, data=""):
    pieces = "".join(f"<r><instrText>{piece}</instrText></r>" for piece in instruction)
    begin = f'<r><fldChar fldCharType="begin"><ffData>{data}</ffData></fldChar></r>'
    return f'{begin}{pieces}<r><fldChar fldCharType="end"/></r>'


def control(state, shown):
    box = f'<sdtPr><checkbox><checked val="{state}"/></checkbox></sdtPr>'
    return f"<sdt>{box}<sdtContent>{run(shown)}</sdtContent></sdt>"


def docx(path, body, chunk=None):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", f'<document xmlns="w"><body>{body}</body></document>')
        if chunk:
            relations = f'<all><Relationship Id="r1" Target="/word/{chunk[0]}"/></all>'
            archive.writestr("word/_rels/document.xml.rels", relations)
            archive.writestr(f"word/{chunk[0]}", chunk[1])
    return path


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ('<r><sym font="Wingdings 2" char="0052"/><sym font="Wingdings 2" char="00A3"/></r>', "☑☐"),
        ('<r><sym font="Wingdings" char="F0FE"/><sym font="Wingdings" char="F0A8"/></r>', "☑☐"),
        ('<r><sym font="Symbol" char="F06D"/><sym font="Symbol" char="F0A3"/></r>', "μ≤"),
        (run("R有 £无", "Wingdings 2"), "☑有 ☐无"),
        (run("\uf0fe\uf06f", "Wingdings") + run("m", "Symbol") + run("m", "Arial"), "☑☐μm"),
        (field(["FORMCHECKBOX"], '<checkBox><default val="0"/><checked/></checkBox>'), "☑"),
        (field(["FORMCHECKBOX"], '<checkBox><default val="1"/></checkBox>'), "☑"),
        (field([], '<checkBox><default val="1"/><checked val="false"/></checkBox>'), "☐"),
        (
            field(
                [], '<ddList><result val="1"/><listEntry val="有"/><listEntry val="无"/></ddList>'
            ),
            "无",
        ),
        (field([" eq \\o\\ac(□,", "√", ")"]), "☑"),
        (field(['SYMBOL 179 \\f "Symbol" \\s 10']), "≥"),
        (control(1, "☒") + control(0, "£"), "☑☐"),
    ],
)
def test_words_boxes_and_symbols_reach_the_text(tmp_path, markup, shown):
    assert text_of(docx(tmp_path / "a.docx", f"<p>{markup}{run('胸痛')}</p>")) == f"{shown}胸痛"


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        ('<r><sym font="Wingdings" char="F04A"/></r>', "1 of its symbols"),
        ("<altChunk/>", "embedded"),
    ],
)
def test_what_cannot_be_read_from_word_gets_a_warning(tmp_path, markup, message):
    warnings = []
    read(docx(tmp_path / "a.docx", f"<p>{run(NOTE)}</p>{markup}"), warn=warnings.append)
    assert message in warnings[0]


def archived(page):
    message = EmailMessage()
    message.set_content(page, subtype="html", charset="gb18030", cte="quoted-printable")
    return message.as_bytes()


def rtf(body):
    fonts = (
        r"{\f0\fcharset134 \'cb\'ce\'cc\'e5;}{\f1\fcharset2{\*\panose 05}Symbol;}{\f2 Wingdings 2;}"
    )
    return rf"{{\rtf1\ansi\ansicpg936{{\fonttbl{fonts}}}\f0 {body}\par}}"


def escaped(text):
    units = memoryview(text.encode("utf-16-le")).cast("h")
    return "".join(f"\\u{unit}?" for unit in units)


@pytest.mark.parametrize(
    "chunk",
    [
        ("a.html", f"<p>{NOTE}".encode("gb18030")),
        ("a.mht", archived(f"<p>{NOTE}</p>")),
        ("a.rtf", rtf(escaped(NOTE))),
        ("a.txt", NOTE.encode("utf-16")),
        ("a.docx", docx(io.BytesIO(), f"<p>{run(NOTE)}</p>").getvalue()),
    ],
    ids=lambda chunk: chunk[0],
)
def test_a_document_embedded_in_word_is_read_in_its_place(tmp_path, chunk):
    body = f'<p>{run("入院记录")}</p><altChunk id="r1"/><p>{run("完")}</p>'
    assert text_of(docx(tmp_path / "a.docx", body, chunk)) == f"入院记录\n{NOTE}\n完"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"\'b7\'a2\'c8\'c8\par 3", "发热\n3"),
        (r"186{\f1 m}mol {\f1\'b3}5{\f2\u-4014?}", "186μmol ≥5☑"),
        (r"9x10{\super 9}/L 10\super 12\nosupersub 1", "9x10⁹/L 10¹²1"),
        (r"a{\deleted b\u22909?}c\cell d\cell\row e", "ac\td\ne"),
        (
            r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}}",
            "☑",
        ),
        (r"{\field{\*\fldinst{FORMCHECKBOX}{\*\formfield{\fftype1\ffres0\ffdefres1}}}}", "☐"),
        (r'{\field{\*\fldinst SYMBOL 82 \\f "Wingdings 2"}{\fldrslt\f2}}a', "☑a"),
    ],
)
@pytest.mark.parametrize("name", ["a.rtf", "a.doc"])
def test_an_rtf_note_reads_as_word_shows_it(tmp_path, name, body, text):
    assert text_of(write(tmp_path / name, rtf(body))) == text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (
            "<title>打印</title><style>p{}</style><h1>记录</h1><p>否认糖尿\n  病<br>P<0.01",
            "记录\n否认糖尿病\nP<0.01",
        ),
        (
            "<input type=checkbox checked>咳嗽 <input type=radio>发热<input type=hidden value=1>",
            "☑咳嗽 ☐发热",
        ),
        ("<select><option>有<option selected>无</select>胸痛<input value=3>天", "无胸痛3天"),
        ("10<sup>9</sup>/L <span style='font-family:\"Symbol\"'><b>m</b></span>m", "10⁹/L μm"),
        ('<font face="Wingdings 2, serif">R</font>咳嗽', "☑咳嗽"),
        ("<p style='display: none'>模板<b>提示</b></p>发热<pre>一\n二</pre>", "发热\n一\n二"),
        (
            "<table><tr><td><p>主诉</p><td><p>发热</p><tr><td>现病史<td>发热，咳嗽。",
            "主诉\t发热\n现病史\t发热，咳嗽。",
        ),
        (
            "<table><tr><td>主诉<td>发热<tr><td>既往史<td>体健<tr><td>家族史<td>无",
            "主诉\t发热\n既往史\t体健\n家族史\t无",
        ),
        (
            "<table><tr><th>住院号<th>入院诊断<tr><td>12<td>肺炎</table>发热，咳嗽。",
            "住院号\t入院诊断\n12\t肺炎\n发热，咳嗽。",
        ),
    ],
)
def test_a_web_page_reads_as_a_browser_shows_it(tmp_path, page, text):
    assert text_of(write(tmp_path / "a.html", page, "gb18030")) == text


def test_a_tick_box_whose_state_was_not_saved_is_not_called_empty(tmp_path):
    warnings, page = [], rtf(r"{\field{\*\fldinst { FORMCHECKBOX }}{\fldrslt {}}}a")
    assert text_of(write(tmp_path / "a.rtf", page), warn=warnings.append) == "\ufffda"
    assert "1 of its symbols" in warnings[0]


def test_a_page_with_a_row_for_each_patient_is_still_a_table(tmp_path):
    page = "<table><tr><th>住院号<th>主诉<tr><td>1<td>发热<tr><td>2<td>咳嗽</table>注：仅供科研。"
    records = read(write(tmp_path / "a.html", page))
    assert [(record.patient, record.text) for record in records] == [("1", "发热"), ("2", "咳嗽")]


def test_a_saved_web_archive_is_a_note(tmp_path):
    (tmp_path / "a.mht").write_bytes(archived(f"<p>{NOTE}</p>"))
    assert text_of(tmp_path) == NOTE


def pdf(path, *pages):
    """A page for each piece of HTML, and a picture for each None."""
    writer = QPdfWriter(str(path))
    writer.setResolution(96)
    painter = QPainter(writer)
    for number, page in enumerate(pages):
        if number:
            writer.newPage()
        if page is None:
            picture = QImage(60, 80, QImage.Format.Format_RGB32)
            picture.fill(Qt.GlobalColor.gray)
            painter.drawImage(QRectF(0, 0, writer.width(), writer.height()), picture)
        else:
            document = QTextDocument()
            if os.name == "nt":
                # Wine falls back on a Japanese font, whose Chinese forms cannot be copied.
                document.setDefaultFont(QFont(["Microsoft YaHei", "Noto Sans CJK SC"]))
            document.setHtml(page)
            document.setTextWidth(writer.width())
            document.drawContents(painter)
    painter.end()
    return path


def test_lines_that_a_pdfs_margin_broke_are_joined(tmp_path, qapp):
    long = "否认" + "高血压、糖尿病、冠心病、" * 12 + "脑梗死"
    path = pdf(tmp_path / "a.pdf", f"<p>入院记录<p>{long}<p>好转")
    assert text_of(path) == f"入院记录\n{long}\n好转"


def plain_pdf(path, drawing, boxes="Wingdings2"):
    """A page with the fonts A for Chinese, B for symbols and C for boxes."""
    chinese = (
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts"
        "[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo"
        "<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<<"
        f"/A{chinese}/B<</Type/Font/Subtype/Type1/BaseFont/Symbol>>"
        f"/C<</Type/Font/Subtype/TrueType/BaseFont/{boxes}/Encoding/WinAnsiEncoding>>>>>>>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return write(path, f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")


def test_a_pdf_that_does_not_embed_its_fonts(tmp_path):
    note = "".join(f"{ord(character):04X}" for character in "肌酐186，否认高血压")
    drawing = f"BT /A 12 Tf 72 700 Td <{note}> Tj /B 12 Tf (m\\263) Tj /C 12 Tf (R) Tj "
    drawing += "/B 12 Tf (10) Tj /B 7 Tf 5 Ts (9) Tj ET"
    path = plain_pdf(tmp_path / "a.pdf", drawing)
    assert text_of(path) == "肌酐186，否认高血压μ≥☑10⁹"


def test_a_scan_is_called_a_scan_and_the_other_files_are_read(tmp_path, qapp):
    with pytest.raises(Problem, match="it is a scanned PDF"):
        read(pdf(tmp_path / "scan.pdf", None))
    pdf(tmp_path / "mixed.pdf", "发热三天。", None, "好转出院。")
    warnings = []
    source = inputs(tmp_path, warn=warnings.append)
    assert [record.text for record in source] == ["发热三天。\n好转出院。"]
    assert "scanned, or their text cannot be copied, so they were not read: 2." in warnings[0]
    assert "scan.pdf was not read: it is a scanned PDF" in "".join(report_lines(source.reports))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", "%PDF-1.4 1 0 obj", "damaged, or not a PDF"),
        ("a.rtf", r"{\rtf1\ansi {\b cut", "damaged, or not an RTF"),
        ("a.xml", "<a>\n<b></a>", "XML is damaged at line 2"),
        ("a.xml", "<rows><row/></rows>", "not a WS/T 500"),
    ],
)
def test_a_document_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(Problem, match=message):
        read(write(tmp_path / name, content))


def entry(name, value):
    return f'<entry><observation><code displayName="{name}"/>{value}</observation></entry>'


SHARED_DOCUMENT = f"""<?xml version="1.0" encoding="GBK"?>
<ClinicalDocument xmlns="urn:hl7-org:v3"><title>入院记录</title>
<effectiveTime value="20250601000000"/>
<recordTarget><patientRole><id root="2.16.156.10011.1.12" extension="0012"/><patient>
<name>王某</name><administrativeGenderCode code="2"/><age value="64" unit="岁"/>
</patient></patientRole></recordTarget>
<author><time value="20250304083000"/><assignedAuthor><name>李某</name></assignedAuthor></author>
<component><structuredBody>
<component><section><code code="11348-0" displayName="HISTORY OF PAST ILLNESS"/><text/>
{entry("疾病史(含外伤)", "<value>高血压5年。</value>")}{entry("吸烟标志", '<value value="false"/>')}
</section></component>
<component><section><title>诊疗经过</title><text><paragraph>予以补液。</paragraph></text>
{entry("体温(℃)", '<value value="38.5" unit="℃"/>')}
{entry("出院诊断编码", '<value code="J18.900" displayName="肺炎"/>')}
<entry><substanceAdministration><routeCode displayName="口服"/><doseQuantity value="0.5" unit="g"/>
<consumable><manufacturedProduct><manufacturedLabeledDrug><name>阿莫西林</name>
</manufacturedLabeledDrug></manufacturedProduct></consumable></substanceAdministration></entry>
</section></component></structuredBody></component></ClinicalDocument>"""


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8-sig"])
def test_a_shared_document_is_a_note_with_its_patient_and_date(tmp_path, encoding):
    [record] = read(write(tmp_path / "a.xml", SHARED_DOCUMENT, encoding))
    assert record.text.splitlines() == [
        "入院记录",
        "既往史：疾病史：高血压5年。",
        "☐吸烟",
        "诊疗经过：予以补液。",
        "体温：38.5℃",
        "出院诊断：肺炎",
        "阿莫西林 0.5g 口服",
    ]
    assert (record.patient, date_of(record).iso) == ("0012", "2025-03-04")
    assert [record.meta[name] for name in ("姓名", "性别", "年龄")] == ["王某", "女", "64"]


def listed(path, *paragraphs):
    """A document whose lists 1 to 4 have an empty box, a ticked box, a dot and an override."""

    def level(sign, font="Wingdings"):
        return f'<lvl ilvl="0"><lvlText val="{sign}"/><rPr><rFonts ascii="{font}"/></rPr></lvl>'

    numbering = "".join(
        f'<abstractNum abstractNumId="{n}">{level(sign)}</abstractNum>'
        f'<num numId="{n}"><abstractNumId val="{n}"/></num>'
        for n, sign in enumerate("\uf0a8\uf0fe\uf06c", 1)
    )
    override = f"<lvlOverride>{level('□', '宋体')}</lvlOverride>"
    numbering += f'<num numId="4"><abstractNumId val="3"/>{override}</num>'
    styles = '<style styleId="a"><pPr><numPr><numId val="1"/></numPr></pPr></style>'
    styles += '<style styleId="b"><basedOn val="a"/></style>'
    docx(path, "".join(f"<p><pPr>{kind}</pPr>{run(text)}</p>" for kind, text in paragraphs))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("word/numbering.xml", f'<numbering xmlns="w">{numbering}</numbering>')
        archive.writestr("word/styles.xml", f'<styles xmlns="w">{styles}</styles>')
    return path


def in_list(number):
    return f'<numPr><ilvl val="0"/><numId val="{number}"/></numPr>'


def test_bullets_that_are_tick_boxes_reach_the_text(tmp_path):
    styled = '<pStyle val="b"/>'
    kinds = [*map(in_list, (1, 2, 3, 4)), styled, styled + in_list(0)]
    words = ["哮喘", "贫血", "痛风", "肝炎", "结核", "其他"]
    path = listed(tmp_path / "a.docx", *zip(kinds, words, strict=True), (in_list(1), ""))
    assert text_of(path).split() == ["☐哮喘", "☑贫血", "痛风", "☐肝炎", "☐结核", "其他"]


def test_empty_boxes_that_may_be_only_bullets_get_a_warning(tmp_path):
    warnings, path = [], listed(tmp_path / "a.docx", (in_list(1), "哮喘"))
    assert text_of(path, warn=warnings.append) == "☐哮喘"
    assert "nothing is ticked" in warnings[0]


def test_an_rtf_lists_boxes_reach_the_text_and_its_numbers_do_not(tmp_path):
    body = r"{\listtext\f2 \'a3\tab}a\par{\listtext\pard\plain\f2 R\tab}b\par{\listtext 1.\tab}c"
    assert text_of(write(tmp_path / "a.rtf", rtf(body))) == "☐a\n☑b\nc"


@pytest.mark.parametrize("font", ["Wingdings-2", "Wingdings2,Bold", "Wingdings#202"])
def test_a_pdfs_boxes_are_known_by_any_spelling_of_their_font(tmp_path, font):
    path = plain_pdf(tmp_path / "a.pdf", "BT /C 12 Tf 72 700 Td (R\\243) Tj ET", font)
    assert text_of(path) == "☑☐"


def test_boxes_that_lost_their_font_are_read_with_a_warning(tmp_path, qapp):
    warnings = []
    path = pdf(tmp_path / "a.pdf", "既往：£2型糖尿病 R贫血 £MR阳性，见R波，R18次。<p>发热£ 咳嗽R")
    shown = "既往：☐2型糖尿病☑贫血☐MR阳性，见R波，R18次。\n发热☐咳嗽☑"
    assert text_of(path, warn=warnings.append).replace(" ", "") == shown
    assert "letters such as R and £" in warnings[0]
    assert text_of(pdf(tmp_path / "b.pdf", "R波递增不良，自费£20")) == "R波递增不良，自费£20"


def test_drawn_boxes_get_a_warning_and_a_tables_lines_do_not(tmp_path):
    words = "BT /A 12 Tf 72 700 Td <54EE5598> Tj ET "
    warnings = []
    read(plain_pdf(tmp_path / "a.pdf", words + "58 700 9 9 re S"), warn=warnings.append)
    assert "tick boxes that are drawn, which cannot be read: 1." in warnings[0]
    assert text_of(plain_pdf(tmp_path / "b.pdf", words + "60 695 90 18 re S")) == "哮喘"
