"""The least that makes a Word document."""

import io
import zipfile

SPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_PACKAGE, _OFFICE = "http://schemas.openxmlformats.org/package/2006", "application/vnd.openxmlformats-officedocument"


def run(text, form=""):
    return f'<w:r><w:rPr>{form}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def docx(body, **parts):
    """Each other part is named for its kind, such as `styles` or `header`."""
    kinds = {"document": "document.main"} | {kind: kind for kind in parts}
    main = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{_OFFICE}.wordprocessingml.{kind}+xml"/>'
        for name, kind in kinds.items()
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {
            "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">{main}</Types>',
            "word/document.xml": f'<w:document xmlns:w="{SPACE}"><w:body>{body}</w:body></w:document>',
            **{f"word/{kind}.xml": f'<w:{kind} xmlns:w="{SPACE}">{xml}</w:{kind}>' for kind, xml in parts.items()},
            "word/media/a.png": "picture",
        }.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()
