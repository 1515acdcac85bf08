import shutil
import subprocess

from tests.outside import CHECKOUT


def copy_of_checkout(world):
    """A repository of the files that a clone would have."""
    folder = world.home / "source"
    listing = ["git", "-c", "safe.directory=*", "ls-files", "-zco", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=CHECKOUT, text=True)
    for name in filter(None, names.split("\0")):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        world.git(*words, cwd=folder)
    return folder
