"""The icon and the version information that Windows shows for the built programs."""

import json
from importlib import metadata
from pathlib import Path
from typing import Any

ICON_SIZES = (16, 24, 32, 48, 64, 256)


def for_program(name: str, scratch: Path) -> dict[str, Any]:
    """Return the options for PyInstaller's EXE."""
    return {"icon": str(_draw_icon(scratch / "bingli.ico")), "version": _version_information(name)}


def _draw_icon(path: Path) -> Path:
    """Draw the window's own symbol, white on blue so that it shows on any desktop."""
    from PIL import Image, ImageDraw, ImageFont

    fonts = Path(str(metadata.distribution("qtawesome").locate_file("qtawesome/fonts")))
    [font], [names] = (fonts.glob(f"materialdesignicons6-*.{kind}") for kind in ("ttf", "json"))
    symbol = chr(int(json.loads(names.read_bytes())["clipboard-pulse"], 16))
    picture = Image.new("RGBA", (1024, 1024))
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle((0, 0, 1023, 1023), 200, "#1d6bb8")
    pen.text((512, 530), symbol, "white", ImageFont.truetype(font.open("rb"), 860), anchor="mm")
    picture.save(path, sizes=[(size, size) for size in ICON_SIZES])
    return path


def _version_information(name: str) -> Any:
    from PyInstaller.utils.win32 import versioninfo as info

    version = metadata.version("bingli")
    numbers = (*map(int, version.split(".")[:3]), 0)
    texts = {
        "FileDescription": "Bingli 病历",
        "FileVersion": version,
        "InternalName": name,
        "OriginalFilename": f"{name}.exe",
        "ProductName": "Bingli 病历",
        "ProductVersion": version,
    }
    strings = [info.StringStruct(key, text) for key, text in texts.items()]
    # 0804 is Simplified Chinese, and 04B0 is Unicode.
    return info.VSVersionInfo(
        ffi=info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        kids=[
            info.StringFileInfo([info.StringTable("080404B0", strings)]),
            info.VarFileInfo([info.VarStruct("Translation", [0x0804, 0x04B0])]),
        ],
    )
