"""The docs of an invented backup tool."""

PRUNING = " ".join(
    f"Step {number} of pruning looks through the packs that no snapshot needs any longer."
    for number in range(1, 13)
)
PAGE = f"""\
# Tarn

## Restoring from a snapshot

Run `tarn restore ID --to FOLDER` to get your files back.

## Restoring some of the files

Add `--include PATH` to restore only one file or folder.

## Mounting a repository

Run `tarn mount FOLDER` to browse the files in your backups, and copy them back.

## Recovering a key

Run `tarn key recover` to get a lost key back.

## Listing snapshots

Run `tarn snapshots`.

## Deleting a snapshot

Run `tarn forget ID`.

## Deleting a key

Run `tarn key remove`.

## Pruning

{PRUNING}
"""
DOCS = 'docs = "docs"\ndocs_url = "https://example.org/{page}.html"'


def write_backup_docs(folder):
    (folder / "docs").mkdir(parents=True, exist_ok=True)
    (folder / "docs" / "tarn.md").write_text(PAGE)
