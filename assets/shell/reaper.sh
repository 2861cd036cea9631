# Ends a program and all that it started. Standard input brings the program's process id, and then
# stays open: its end means that the caller wants a stop, or has died.

read -r leader || exit
read -r _

# The program leads a session, in which commands such as `timeout` start further groups.
# Without /proc, only its own group is known.
living_groups() {
  [ -e /proc/self/stat ] || { kill -s 0 -- "-$leader" && echo "$leader"; return; }
  for stat in /proc/[0-9]*/stat; do
    read -r fields <"$stat" || continue
    # After the name come the state, the parent, the group and the session.
    set -- ${fields##*) }
    [ "$4" = "$leader" ] && [ "$1" != Z ] && echo "$3"
  done | sort -u
}

# First ask and wait (signal 0 does nothing), so that a program such as Git can remove its locks.
for signal in TERM 0 0 0 0 0 0 0 0 0 KILL KILL; do
  groups=$(living_groups)
  [ -n "$groups" ] || exit
  for group in $groups; do kill -s "$signal" -- "-$group"; done
  sleep 0.05
done
