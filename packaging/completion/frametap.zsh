#compdef frametap
# Zsh completion for frametap. The program itself knows its flags, reports and benchmarks.

local -a reply expl
local -i found=1
local -a given=("${(@Q)words[2,CURRENT-1]}")
reply=("${(@f)$(${~words[1]} --complete "${(@)given/#\~\//$HOME/}" "${(Q)PREFIX}" 2>/dev/null)}")

if [[ $reply[1] == app* ]]; then
  local -i before=$((CURRENT - ${reply[1]#app }))
  shift $before words
  ((CURRENT -= before))
  _normal
  return
fi

(($#reply > 1)) && _wanted values expl value compadd -- "${(@)reply[2,-1]}" && found=0
compset -P 1 '--[^=]#='
case $reply[1] in
  files) _files && found=0 ;;
  folders) _files -/ && found=0 ;;
esac
return found
