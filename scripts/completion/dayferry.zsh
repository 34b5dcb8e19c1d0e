#compdef dayferry
# Zsh completion. It asks the program for its commands, options and job keys.

local program=${~words[1]} line action
local -a match mbegin mend choices

_dayferry_keys() {
    local -a keys=(${(f)"$($program keys | sed -E 's/ +/:/')"})
    if compset -P 1 '*='; then
        _files
    else
        _describe 'job key' keys -S =
    fi
}

if ((CURRENT == 2)); then
    choices=(${(f)"$($program --help | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
    choices+=('--help:List the commands.' '--version:Print the version.')
    _describe command choices
    return
fi

for line in ${(f)"$($program $words[2] --help 2>/dev/null)"}; do
    [[ $line =~ '^  (-., )?(--[a-z-]+)(=([^ ]+))? +(.*)' ]] || continue
    case $match[4] in
    '') choices+=("$match[2]""[$match[5]]") && continue ;;
    KEY=VALUE) action=_dayferry_keys ;;
    FILE) action=_files ;;
    FOLDER) action='_files -/' ;;
    *) action=' ' ;;
    esac
    choices+=("*$match[2]=[$match[5]]:${match[4]//:/\\:}:$action")
done

shift words
((CURRENT--))
_arguments $choices '*:file:_files'
