"""`save`, as the results of `analyze` and `dif` declare it."""

import os
from pathlib import Path
from typing import Annotated, Any

from itemfair.data.names import Names
from itemfair.options import OUTPUT, Option, public


class Saving:
    @public
    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        report: Annotated[bool, Option(OUTPUT)] = True,
        formats: Annotated[Names | None, Option(OUTPUT)] = None,
        item_text: Annotated[Any, Option(OUTPUT, "Item texts", "file")] = None,
    ) -> Path:
        """Write the result folder, whole or not at all, and never over someone else's file.

        Parameters
        ----------
        folder : str or path
            Where to write. What is left there of an earlier result is removed. A folder that holds
            the results that were read keeps all its files, and only gains those of the report.
        report : bool, default True
            Write the report beside the CSV and JSON files.
        formats : str or list of str, optional
            Any of html, xlsx, docx, svg and png, or all; html,xlsx by default.
        item_text : path, frame or dict, optional
            For the report: a file with the column item and others such as text and area.

            A dictionary holds a text for each item.

        Returns
        -------
        pathlib.Path
            The folder.

        Examples
        --------
        >>> import tempfile
        >>> import itemfair
        >>> result = itemfair.dif(itemfair.simulate(n_items=10, seed=1), method="mh")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     sorted(path.name for path in result.save(folder, report=False).glob("[!.]*"))
        ['history.csv', 'items.csv', 'results.json']
        """
        target = Path(folder).expanduser()
        return self._save(target, report=report, formats=formats, item_text=item_text)

    def _save(self, folder: Path, **options: Any) -> Path:
        raise NotImplementedError
