"""Draw every panel at its default width, and look for a label that Blender has cut short.

Blender ends such a label with an ellipsis, so the panels' pixels are searched for that glyph.
Run it as working_loop.py is run, in a window that is 1600 pixels wide.
"""

import sys
import tempfile
from pathlib import Path

import bpy
import gpu
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

sys.path.insert(0, str(Path(__file__).parent))

import working_loop as loop

import panel_scenes  # isort: skip
from tumble.addon import ui  # isort: skip
from tumble.addon.ui.base import PropertiesPanel  # isort: skip

ALIKE = 0.97
"""How well pixels must correlate with the glyph's, whatever their colours."""
MOST_PAGES = 10
drawn, pictures = set(), []


class TEST_PT_control(PropertiesPanel):
    bl_label, bl_context = "Control", "world"
    line = ""

    def draw(self, _context):
        self.layout.label(text=self.line)


def open_all_panels():
    def noting(panel, draw):
        return lambda self, context: (drawn.add(panel.__name__), draw(self, context))[1]

    for panel in reversed(ui.CLASSES):
        bpy.utils.unregister_class(panel)
    draws = {each: each.draw for each in ui.CLASSES if issubclass(each, bpy.types.Panel)}
    for panel, draw in draws.items():
        panel.bl_options = getattr(panel, "bl_options", set()) - {"DEFAULT_CLOSED"}
        panel.draw = noting(panel, draw)
    for panel in ui.CLASSES:
        bpy.utils.register_class(panel)
    for panel in bpy.types.Panel.__subclasses__():  # Blender's own are no concern of this test.
        is_properties = getattr(panel, "bl_space_type", "") == "PROPERTIES"
        if is_properties and getattr(panel, "bl_context", "") and panel.is_registered:
            bpy.utils.unregister_class(panel)


def read_pixels():
    region, buffer = bpy.context.region, gpu.state.active_framebuffer_get()
    pixels = buffer.read_color(0, 0, region.width, region.height, 4, 0, "UBYTE")
    pixels.dimensions = region.width * region.height * 4
    pictures.append((region, np.array(pixels, np.uint8).reshape(region.height, region.width, 4)))


def editor():
    return next(area for area in loop.window().screen.areas if area.type == "PROPERTIES")


def picture_of(region):
    """(height, width, 4), from the bottom. Panels take two redraws to settle."""
    for _ in range(2):
        pictures.clear()
        region.tag_redraw()
        yield from loop.until(lambda: any(each == region for each, _ in pictures), "a redraw")
    return next(pixels for each, pixels in pictures if each == region)


def pages(tab):
    """Pictures of the sidebar, or of a tab of the Properties editor, from top to bottom."""
    area, kind = (loop.view(), "UI") if tab == "SIDEBAR" else (editor(), "WINDOW")
    region, found = next(each for each in area.regions if each.type == kind), {}
    if tab != "SIDEBAR":
        yield from picture_of(region)  # Only then does it know which tabs there are.
        area.spaces.active.context = tab

    for way in (100, *[-1] * MOST_PAGES):
        with bpy.context.temp_override(window=loop.window(), area=area, region=region):
            if bpy.ops.view2d.pan.poll():
                bpy.ops.view2d.pan(deltay=int(way * 0.9 * region.height))
        picture = yield from picture_of(region)
        if (level := round(region.view2d.region_to_view(0, 0)[1])) in found:
            break
        found[level] = picture
    return list(found.values())


def brightness(picture):
    return picture[..., :3].astype(np.float32).sum(axis=2)


def count_glyphs(picture, glyph):
    windows = sliding_window_view(brightness(picture), glyph.shape)
    unit = (glyph - glyph.mean()) / np.linalg.norm(glyph - glyph.mean())
    squares = np.einsum("yxij,yxij->yx", windows, windows, dtype=float)
    spread = np.sqrt(np.maximum(squares - windows.sum((2, 3), float) ** 2 / glyph.size, 1))
    return int((np.einsum("yxij,ij->yx", windows, unit, dtype=float) > ALIKE * spread).sum())


def ellipsis():
    """Its pixels and those just over it. It must find a cut label, and not three full stops."""
    bpy.utils.register_class(TEST_PT_control)
    shown = {}
    for TEST_PT_control.line in (
        "",
        "…",
        "Export...",
        "A label that is far too long for its panel" * 2,
    ):
        shown[TEST_PT_control.line] = (yield from pages("WORLD"))[0]
    bpy.utils.unregister_class(TEST_PT_control)
    blank, alone, stops, cut = shown.values()
    rows, columns = np.nonzero(brightness(alone) - brightness(blank) > 30)
    glyph = brightness(alone)[rows.min() - 2 : rows.max() + 5, columns.min() : columns.max() + 1]
    assert [count_glyphs(each, glyph) for each in (stops, cut)] == [
        count_glyphs(blank, glyph) + extra for extra in (0, 1)
    ]
    return glyph


def save(picture, path):
    image = bpy.data.images.new("Page", *picture.shape[1::-1])
    image.pixels.foreach_set((picture / np.float32(255)).ravel())
    image.save(filepath=str(path))
    bpy.data.images.remove(image)


def labels(keep_all=None):
    open_all_panels()
    yield from loop.open_sidebar()
    bpy.types.SpaceProperties.draw_handler_add(read_pixels, (), "WINDOW", "POST_PIXEL")
    bpy.types.SpaceView3D.draw_handler_add(read_pixels, (), "UI", "POST_PIXEL")
    glyph, cut = (yield from ellipsis()), []
    folder, scenes = Path(keep_all or tempfile.mkdtemp()), panel_scenes.every_panel()
    while True:
        with bpy.context.temp_override(window=loop.window(), area=loop.view()):
            name, *tabs = next(scenes, ("",))
        if not name:
            break
        print(f"Looking at {name}", flush=True)
        for tab in tabs:
            for number, page in enumerate((yield from pages(tab))):
                path, count = folder / f"{name}-{tab}-{number}.png", count_glyphs(page, glyph)
                cut += [f"{count} in {path}"] * bool(count)
                if count or keep_all:
                    save(page, path)
    panels = [each for each in ui.CLASSES if issubclass(each, bpy.types.Panel)]
    missed = {each.__name__ for each in panels if each.bl_region_type != "HEADER"} - drawn
    assert not missed, f"never drawn: {sorted(missed)}"
    assert not cut, "\n".join(["labels are cut:", *cut])
    print(f"Looked at {len(drawn)} panels")


if __name__ == "__main__":
    loop.run(labels)
