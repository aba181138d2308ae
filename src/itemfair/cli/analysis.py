"""`itemfair analyze` and `itemfair dif`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

import itemfair
from itemfair.api.results.saving import Saving
from itemfair.cli.flags import Command, as_flag, with_flags
from itemfair.errors import InputError
from itemfair.options import described, options_of


def _command(verb: Callable[..., Any], *shares: Callable[..., Any]) -> Command:
    """`shares` are the functions that describe some of the verb's options."""

    @with_flags(described(itemfair.load, *shares, verb, Saving.save))
    def command(
        file: Path, /, *, out: Path | None = None, save_spec: Path | None = None, **given: Any
    ) -> None:
        """
        Parameters
        ----------
        file
            The response file.
        out
            A folder for the results and the report.
        save_spec
            A TOML file to write, with which itemfair run repeats this.
        """
        from itemfair.data.reading.item_text import read_item_text
        from itemfair.report.formats.terminal import as_text
        from itemfair.report.formats.writers import DOCUMENTS, choose_formats
        from itemfair.report.text.phrases import printable
        from itemfair.storage.folder import check_folder

        steps = map(options_of, (itemfair.load, verb, Saving.save))
        loading, settings, saving = ({name: given[name] for name in each} for each in steps)
        # What could not be saved is refused before the analysis starts.
        formats = choose_formats(**saving)
        files = [DOCUMENTS[kind] for kind in formats if kind in DOCUMENTS]
        if out is not None:
            check_folder(out, [*get_type_hints(verb)["return"].FILES, *files], inputs=[str(file)])
        elif (saving["formats"], saving["item_text"]) != (None, None):
            raise InputError("--formats and --item-text need a folder.", "Name one with --out.")
        if save_spec is not None:
            from itemfair.batch import record

            record.check_spec_path(save_spec)
        study = itemfair.load(file, **loading)
        read_item_text(saving["item_text"], study.items)
        result = verb(study, **settings)
        saved = out and result.save(out, **saving)
        print(as_text(result.blocks(as_flag)))
        if saved:
            print(printable(f"\nSaved the results in {saved}"))
        if saved and "html" in formats:
            print(printable(f"The report is {saved / DOCUMENTS['html']}"))
        if save_spec is not None:
            saving["report"] = None if saving["report"] else False
            spec = record.analysis_spec(verb.__name__, file, loading, settings, saving)
            record.save_spec(spec, save_spec)

    return command


analyze = _command(itemfair.analyze, itemfair.match)
dif = _command(itemfair.dif)
