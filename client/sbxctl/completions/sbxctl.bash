# Completion of sbxctl for bash. `sbxctl complete` knows the commands, and starts no daemon.
# shellcheck shell=bash

# Fills the caller's `words` up to the cursor, and `starts` with their places in COMP_WORDS, which bash also
# splits at = and :.
_sbxctl_words() {
  local line=${COMP_LINE:0:COMP_POINT} piece i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
      words+=('')
      starts+=("$i")
    fi
    line=${line#"${line%%[![:space:]]*}"}
    piece=${COMP_WORDS[i]-}
    ((i < COMP_CWORD)) || piece=$line
    words[${#words[@]} - 1]+=$piece
    line=${line#"$piece"}
  done
}

_sbxctl() {
  local words=() starts=() kind count word
  COMPREPLY=()
  _sbxctl_words
  {
    read -r kind count
    while read -r word _; do COMPREPLY+=("$word"); done
  } <<< "$("${words[0]/#\~/$HOME}" complete -- "${words[@]:1}" 2> /dev/null)"
  if [[ $kind == program ]] && declare -F _command_offset > /dev/null; then
    _command_offset "${starts[${#starts[@]} - count]}"
  elif [[ $kind == program && $count == 1 && $2 != */* ]]; then
    while read -r word; do COMPREPLY+=("$word"); done < <(compgen -c -- "$2")
  elif [[ $kind == folders ]]; then
    compopt -o dirnames 2> /dev/null
  elif [[ $kind != words ]]; then
    compopt -o default 2> /dev/null
  fi
  return 0
}

# The bash of macOS has no compopt, so there it offers files wherever nothing else fits.
if type compopt > /dev/null 2>&1; then
  complete -F _sbxctl sbxctl
else
  complete -o default -F _sbxctl sbxctl
fi
