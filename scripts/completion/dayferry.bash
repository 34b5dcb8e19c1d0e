# Bash completion. It asks the program for its commands, options and job keys.

_dayferry() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 choices
    # Bash splits --set=KEY into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $previous == --set ]]; then
        choices=$("$program" keys | awk '{ print $1 "=" }')
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE 's/^  (-., )?(--[a-z-]+=?).*/\2/p')
    else
        return # file names, through -o default
    fi

    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -o default -F _dayferry dayferry
