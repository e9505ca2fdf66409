import trees
from trees import pixels, put


def test_preview(eed):
    trees.cityscapes("src")
    printed = eed(
        "preview", "src", "--out", "sheet.png", "--width", 96, "--count", 2, "--contours"
    ).out
    assert all(part in printed for part in ("4 photographs", "mild 5792", "strong 5792", "MB"))
    narrow = pixels("sheet.png")
    assert (narrow == (255, 230, 0)).all(2).sum() > 6 * 200
    flags = [
        "--preset",
        "mild,rotate,shuffle",
        "--steps",
        "4,8",
        "--strength",
        ".1,.2",
        "--width",
        96,
    ]
    assert len(eed("preview", "src", "--out", "sheet.png", *flags).out.splitlines()) == 6
    assert pixels("sheet.png").shape[1] > 1.9 * narrow.shape[1]
    eed("preview", "src", "--out", put(".", "mine.png"), status=2)
