#compdef sbxctl
# Completion of sbxctl for zsh. `sbxctl complete` knows the commands, and starts no daemon.

_sbxctl() {
  local program=${(Q)words[1]/#\~/$HOME}
  local -a lines offers
  lines=("${(@f)$($program complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2> /dev/null)}")
  [[ $lines[1] == program* ]] || compset -P 1 '--[^=]#='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    program*)
      compset -n $((CURRENT - ${lines[1]#program } + 1))
      _normal
      ;;
    words)
      offers=("${(@)lines[2,-1]/$'\t'/:}")
      offers=("${(@)offers%:}")
      _describe sbxctl offers
      ;;
  esac
}

# As a file in fpath this is the function's first call; otherwise it is being sourced.
if [[ $funcstack[1] == _sbxctl ]]; then
  _sbxctl "$@"
else
  compdef _sbxctl sbxctl
fi
