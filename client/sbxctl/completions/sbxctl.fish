# Completion of sbxctl for fish. `sbxctl complete` knows the commands, and starts no daemon.

function __sbxctl_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l program (string replace -r '^~' -- $HOME $words[1])
    set -e words[1]
    set -l lines ($program complete -- $words "$last" 2>/dev/null)
    set -l kind "$lines[1]"
    set -e lines[1]
    set -l option (string match -r -- '^--[^=]+=' "$last")
    set -l value (string replace -r -- '^--[^=]+=' '' "$last")
    switch $kind
        case words
            string join \n -- "$option"$lines
        case files
            string join \n -- "$option"(__fish_complete_path "$value")
        case folders
            string join \n -- "$option"(__fish_complete_directories "$value")
        case 'program *'
            set -l line (string escape -- $words) "$last"
            set -l first (string replace -- 'program ' - $kind)
            complete -C (string join ' ' -- $line[$first..-1])
    end
end

complete -c sbxctl -e
complete -c sbxctl -f -a '(__sbxctl_complete)'
