# shellcheck shell=bash
# Bash completion for frametap. The program itself knows its flags, reports and benchmarks.

_frametap() {
  # Bash parts words at =, : and @ too. Join what was typed as one.
  local words=() places=() rest=${COMP_LINE:0:COMP_POINT} i piece
  for ((i = 0; i <= COMP_CWORD; i++)); do
    piece=${COMP_WORDS[i]}
    if ((i == 0)) || [[ $rest == [[:blank:]]* ]]; then
      words+=("")
      places+=("$i")
      rest=${rest#"${rest%%[![:blank:]]*}"}
    fi
    ((i < COMP_CWORD)) || piece=$rest
    words[-1]+=$piece
    rest=${rest:${#piece}}
  done
  # The part that bash replaces, and what stays before it.
  local typed=$2 kept=${words[-1]%"$2"}
  words=("${words[@]//[\\\'\"]/}")
  for ((i = 0; i < ${#words[@]} - 1; i++)); do words[i]=${words[i]/#\~\//$HOME/}; done

  local reply
  mapfile -t reply < <("${words[0]}" --complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=("${reply[@]:1}")
  COMPREPLY=("${COMPREPLY[@]#"$kept"}")
  case ${reply[0]:-} in
    files | folders)
      local kind=-f paths start=${kept#--*=}
      [[ $start != *[\'\"] ]] || start=
      [[ ${reply[0]} == files ]] || kind=-d
      mapfile -t paths < <(compgen $kind -- "$start$typed")
      ((${#paths[@]} == 0)) || compopt -o filenames
      COMPREPLY+=("${paths[@]#"$start"}")
      ;;
    app*)
      local count=${reply[0]#app }
      if declare -F _command_offset >/dev/null; then
        _command_offset "${places[-count]}"
      elif ((count == 1)) && [[ $typed != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$typed")
      else
        compopt -o default
      fi
      ;;
  esac
}

complete -F _frametap frametap
