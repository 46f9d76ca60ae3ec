"""Writes each shell's completions for a command. Any word but an option completes as a file."""

import re
from shlex import quote

from install.commands import Option


def bash(name: str, options: list[Option]) -> str:
    function = "_" + re.sub(r"\W", "_", name)
    cases = "".join(
        f"    {quote(option.name)}) words={quote(' '.join(option.choices))} ;;\n"
        for option in options
        if option.value and not option.takes_path
    )
    return f"""{function}() {{
    # Readline splits words at "=", so take this one from the line.
    local word=${{COMP_LINE:0:COMP_POINT}} words
    word=${{word##*[[:space:]]}}
    case $3 in
{cases}    *)
        [[ $word == -* ]] || return 0
        words={quote(" ".join(option.name for option in options))}
        ;;
    esac
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    [[ ${{COMPREPLY[0]-}} != *= ]] || compopt -o nospace 2>/dev/null
    COMPREPLY=("${{COMPREPLY[@]#"${{word%"$2"}}"}}")
}}
complete -o default -F {function} {quote(name)}
"""


def zsh(name: str, options: list[Option]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\[\]:\\])", r"\\\1", text)

    def specification(option: Option) -> str:
        action = f"({' '.join(option.choices)})" if option.choices else " "
        value = f":{escape(option.value)}:{'_files' if option.takes_path else action}"
        return f"*{option.name}[{escape(option.meaning)}]{value if option.value else ''}"

    words = [*map(specification, options), "*:file:_files"]
    return f"#compdef {name}\n_arguments \\\n    " + " \\\n    ".join(map(quote, words)) + "\n"


def fish(name: str, options: list[Option]) -> str:
    def line(option: Option) -> str:
        kind = "--long-option" if option.name.startswith("--") else "--old-option"
        words = ["complete", "--command", name, kind, option.name.lstrip("-")]
        if option.value:
            words.append("--require-parameter" if option.takes_path else "--exclusive")
        if option.choices:
            words += ["--arguments", " ".join(option.choices)]
        if option.meaning:
            words += ["--description", option.meaning.replace("\\", "\\\\")]
        return " ".join(map(quote, words)) + "\n"

    return "".join(map(line, options))
