# Bash completion for shardsim. It asks the program, so it knows every command and option.

_shardsim() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command=${COMP_WORDS[1]} words
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | awk '/^  [a-z]/ {print $1}')"
    elif [[ $current == -* ]]; then
        words=$("$program" "$command" --help 2>/dev/null |
            sed -nE 's/^ {2}(-., | {4})(--[a-z0-9-]+).*/\2/p')
    elif [[ $previous == new ]]; then
        words=$("$program" new | awk '/^[a-z]/ {print $1}')
    else
        return # bash then completes file names
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _shardsim shardsim
