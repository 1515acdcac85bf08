"""The Textual stylesheet of the live board."""

CSS = """
#summary { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; }
#summary.calling { background: $error-muted; }
#fault { display: none; padding: 0 1; background: $warning-muted; color: $text-warning; }
#questions { display: none; padding: 0 1; background: $error 12%; }
#panes { height: 1fr; }
#board { height: auto; }

Pane, Pane:focus {
    padding: 0 0 0 1;
    border: none;
    border-top: solid $foreground 20%;
    border-title-color: $text-muted;
    border-title-style: bold;
    background: $background;
    background-tint: transparent;
    scrollbar-size: 0 1;
    scrollbar-gutter: stable;
    text-wrap: nowrap;
    text-overflow: clip;
}
Pane:focus { border-top: solid $primary; border-title-color: $text-primary; }
Pane > .option-list--option-highlighted { background: transparent; text-style: none; }
Pane:focus > .option-list--option-highlighted {
    color: $foreground;
    background: $primary 25%;
    text-style: none;
}
Pane:focus:ansi > .option-list--option-highlighted,
Pane:focus:nocolor > .option-list--option-highlighted { text-style: reverse; }
#sessions, #tasks { max-height: 30vh; }
#feed { height: 1fr; }

.wide #panes { layout: horizontal; }
.wide #board { width: 1fr; height: 100%; margin-right: 1; }
.wide #sessions { max-height: 45vh; margin-bottom: 1; }
.wide #tasks { height: 1fr; max-height: 100%; }
.wide #feed { width: 1fr; }

Overlay { align: center middle; background: $background 50%; }
Overlay .frame, Overlay .frame:focus {
    width: 100%;
    max-width: 110;
    height: auto;
    max-height: 92%;
    padding: 0 1;
    border: round $primary;
    border-title-style: bold;
    background: $surface;
    scrollbar-size: 0 1;
    scrollbar-gutter: stable;
}
SelectionScreen .frame,
SelectionScreen .frame:focus { max-width: 100%; height: 100%; max-height: 100%; }
TranscriptScreen .frame, TranscriptScreen .frame:focus { height: 92%; }
Themes { align: right middle; background: transparent; }
Themes .frame, Themes .frame:focus { width: 30; }
Keys .frame, Keys .frame:focus { max-width: 76; }
"""
