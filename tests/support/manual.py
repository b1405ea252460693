"""The docs of an invented photo editor."""

PAGES = {
    "install.md": """---
title: Installing Lumen
---
## On Linux

Install Lumen on Linux with `flatpak install lumen`.

## On Windows

Install Lumen on Windows by running *setup.exe* from the [download page](https://example.org).
""",
    "guide/raw files.rst": """\
Raw files
=========

.. toctree::

   more

Supported cameras
-----------------

Lumen opens raw files from Canon, Nikon and Fujifilm cameras. See :ref:`profiles <x>` too.

.. option:: --no-lens

   Turns off the correction of lens distortion.
""",
    "TROUBLE.TXT": """\
The window stays black

This happens when the graphics driver lacks Vulkan. Start Lumen with --software
to draw without it.

Library problems
----------------

If you see "catalogue journal is newer than its index", delete catalogue.idx.
""",
}


def write_manual(folder):
    for name, text in PAGES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder
