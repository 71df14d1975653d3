# Every folder of the product, and the folders that it uses. A folder may include its own headers, and those of
# the folders that it uses, directly or not. It can name only folders above it, so there is no cycle.
# cmake/folder_targets.cmake makes a library of each, and cmake/check_includes.cmake checks the sources.

# What is allowed. No system calls here: the disk is an interface.
sbx_folder(policy)                                                     # text, paths, wildcards
sbx_folder(policy/json policy)                                         # JSON as people write it
sbx_folder(policy/url policy)
sbx_folder(policy/files policy)                                        # rules on paths
sbx_folder(policy/network policy/files)                                # rules on hosts, ports and sockets
sbx_folder(policy/violation policy/network)                            # what was refused, with a reason code
sbx_folder(policy/catalogue policy/json)                               # one data file for each tool
sbx_folder(policy/git policy/network)                                  # git's own files
sbx_folder(policy/protection policy/catalogue policy/git policy/violation)  # files that run later, outside
sbx_folder(policy/diff policy/protection)
sbx_folder(policy/secrets policy)                                      # finding secrets in text
sbx_folder(policy/shell policy)                                        # parsing a command string
sbx_folder(policy/commands policy/files policy/json policy/shell)      # rules on commands; actions
sbx_folder(policy/import policy/catalogue policy/commands policy/network)  # other tools' settings
sbx_folder(policy/load policy/import policy/protection)                # from policy files to one Policy

# What goes over the socket.
sbx_folder(protocol/rpc policy)                                        # JSON-RPC and the table of methods
sbx_folder(protocol/messages protocol/rpc policy/load policy/secrets)
sbx_folder(policy/logins policy/catalogue policy/secrets policy/url policy/violation protocol/rpc)  # secrets in settings

# What depends on the system. `posix` and `tree` have a subfolder for each.
sbx_folder(platform/terminal policy)                                   # escape sequences
sbx_folder(platform/posix policy/network protocol/rpc)                 # system calls, each wrapped once
sbx_folder(platform/tree platform/posix)                               # a command's processes
sbx_folder(platform/undo platform/posix policy/git)                    # the undo journal
sbx_folder(platform/protection platform/posix policy/protection)       # held files, and who wrote what
sbx_folder(platform/results platform/posix protocol/messages)          # results of runs that outlive a client
sbx_folder(platform/supervision platform/undo policy/protection)       # messages between daemon and supervisor
sbx_folder(platform/supervisor platform/supervision platform/tree)     # what all supervisors do
sbx_folder(platform/backend platform/supervision policy/load)          # the daemon's view of a back end
sbx_folder(platform/seatbelt platform/supervision policy/load)         # the profile for macOS, as text
sbx_folder(platform/darwin platform/backend platform/seatbelt platform/supervisor)
sbx_folder(platform/linux/kernel platform/supervision)                 # Landlock, namespaces, locks
sbx_folder(platform/linux/preload platform/linux/kernel)               # the library that commands load
sbx_folder(platform/linux/undo platform/linux/kernel platform/tree)    # keeps what a call is about to change
sbx_folder(platform/linux/call platform/linux/undo platform/protection)  # one trapped call
sbx_folder(platform/linux/gate platform/linux/call)                    # what is done for each system call
sbx_folder(platform/linux/warden platform/linux/gate platform/supervisor)
sbx_folder(platform/linux/bubblewrap platform/supervisor)
sbx_folder(platform/linux/filter platform/linux/gate)                  # the seccomp filter, built by the daemon
sbx_folder(platform/linux/backends platform/backend platform/linux/bubblewrap platform/linux/filter)

# sbxd.
sbx_folder(daemon/loop platform/tree)                                  # the event loop, timers, children, the log
sbx_folder(daemon/output daemon/loop platform/terminal protocol/messages)  # shortening and masking output
sbx_folder(daemon/process daemon/loop platform/backend protocol/messages)  # drives one supervisor
sbx_folder(daemon/startup daemon/process platform/linux/backends platform/darwin)
sbx_folder(daemon/rpc daemon/startup)                                  # connections and replies
sbx_folder(daemon/ledger daemon/startup platform/results)
sbx_folder(daemon/events daemon/ledger daemon/rpc)                     # one stream, for ledger and subscribers
sbx_folder(daemon/jobs daemon/ledger platform/terminal)
sbx_folder(daemon/secrets daemon/loop policy/load policy/logins)        # finds secrets, and keeps them
sbx_folder(daemon/sessions daemon/events daemon/secrets platform/protection)
sbx_folder(daemon/approvals daemon/sessions)                           # questions to the user
sbx_folder(daemon/launch daemon/sessions)                              # from a request to a supervisor's order
sbx_folder(daemon/staging daemon/approvals policy/diff)                # judges writes to protected files
sbx_folder(daemon/undo daemon/staging)
sbx_folder(daemon/report daemon/approvals daemon/jobs daemon/launch)   # the result and the notice
sbx_folder(daemon/admission daemon/report)                             # may this command start?
sbx_folder(daemon/logins daemon/report daemon/staging)                 # a run's placeholders, and their use
sbx_folder(daemon/network daemon/logins)                               # the proxy, and the SSH agent
sbx_folder(daemon/runs daemon/admission daemon/network daemon/output daemon/undo)
sbx_folder(daemon/inside daemon/runs)                                  # the socket that commands can reach
sbx_folder(daemon/handlers daemon/inside)                              # one function for each method
sbx_folder(daemon daemon/handlers)

# The client library, and sbxctl.
sbx_folder(client platform/posix platform/terminal protocol/messages)
sbx_folder(client/service platform/posix)                              # units for systemd and launchd
sbx_folder(client/undo platform/undo policy/diff policy/logins)                   # changes, undo and redo
sbx_folder(client/authoring platform/posix policy/diff policy/load)    # writes policy files
sbx_folder(client/sbxctl/cli client)
sbx_folder(client/sbxctl/approve client/sbxctl/cli policy/diff)
sbx_folder(client/sbxctl/terminal client/sbxctl/approve)
sbx_folder(client/sbxctl/commands client/sbxctl/terminal client/authoring client/service client/undo
           platform/protection platform/results)
sbx_folder(client/agents client/sbxctl/commands)                       # hooks and set-up for agents
sbx_folder(client/mcp client/sbxctl/commands)
sbx_folder(client/sbxctl client/agents client/mcp)
sbx_folder(client/top client/sbxctl/approve)                           # the live screen

# The trusted core: all that sbx-warden is made of on Linux. The check fails if it comes to use more.
set(sbx_warden_folders
    policy policy/json policy/files policy/network policy/violation policy/catalogue policy/git policy/protection
    protocol/rpc platform/posix platform/tree platform/undo platform/protection platform/supervision
    platform/supervisor platform/linux/kernel platform/linux/undo platform/linux/call platform/linux/gate
    platform/linux/warden)
