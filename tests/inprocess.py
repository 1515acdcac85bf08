"""A world whose commands and hooks run in the test's own process, which is many times quicker."""

import io
from dataclasses import replace
from pathlib import Path
from subprocess import CompletedProcess

from aisquare_site import launcher
from aisquare_site.cli import dispatch
from memory.core import caller
from tests.world import World


class InProcess(World):
    """Another view of the world that the `store` fixture gives. `spawn` still starts a process."""

    def __init__(self, world):
        vars(self).update(vars(world))

    def run(self, *args, stdin="", code=0, env=None, cwd=None):
        out, err = io.StringIO(), io.StringIO()
        who = replace(caller.Caller.of_this_process(), stdout=out, stderr=err, stdin=stdin.encode())
        who.env, who.cwd = self.env | (env or {}), Path(cwd or self.repo)
        with caller.serving(who):
            returned = dispatch.run(*launcher.split_command(list(map(str, args))))
        done = CompletedProcess(args, returned, out.getvalue(), err.getvalue())
        assert code in (None, returned), done
        return done
