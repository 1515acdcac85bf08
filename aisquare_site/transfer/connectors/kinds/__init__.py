"""The kinds of connector. Each module defines a `KIND`."""

from aisquare_site.transfer.connectors.kinds import git, github, markdown

KINDS = {kind.name: kind for kind in (markdown.KIND, git.KIND, github.KIND)}
