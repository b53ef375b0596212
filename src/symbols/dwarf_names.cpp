// libdw's calls for one address search from scratch each time, and need tables that Clang leaves out. So this walks the
// units once, and enters only what holds a wanted address.
#include "symbols/dwarf_names.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <unordered_map>

#include "symbols/demangle.h"
#include "system/shared_library.h"

namespace frametap::symbols {
namespace {

struct LibDw {
  SharedLibrary library{"libdw.so.1"};
  FRAMETAP_IMPORT(library, dwarf_begin);
  FRAMETAP_IMPORT(library, dwarf_end);
  FRAMETAP_IMPORT(library, dwarf_get_units);
  FRAMETAP_IMPORT(library, dwarf_ranges);
  FRAMETAP_IMPORT(library, dwarf_child);
  FRAMETAP_IMPORT(library, dwarf_siblingof);
  FRAMETAP_IMPORT(library, dwarf_tag);
  FRAMETAP_IMPORT(library, dwarf_attr);
  FRAMETAP_IMPORT(library, dwarf_attr_integrate);
  FRAMETAP_IMPORT(library, dwarf_formstring);
  FRAMETAP_IMPORT(library, dwarf_formudata);
  FRAMETAP_IMPORT(library, dwarf_formref_die);
  FRAMETAP_IMPORT(library, dwarf_getsrc_die);
  FRAMETAP_IMPORT(library, dwarf_getsrcfiles);
  FRAMETAP_IMPORT(library, dwarf_filesrc);
  FRAMETAP_IMPORT(library, dwarf_linesrc);
  FRAMETAP_IMPORT(library, dwarf_lineno);
};

const LibDw& libdw() {
  static const LibDw loaded;
  return loaded;
}

class Unit {
 public:
  Unit(Dwarf_Die die, Wanted all) : die_(die), all_(all) {}

  /// `outline` has the unit's ranges and lines. With split DWARF it is not the entry that has its functions.
  void name_addresses(Dwarf_Die outline) {
    const std::vector<WantedAddress*> own = wanted_in(outline);
    if (own.empty()) return;
    dw_.dwarf_getsrcfiles(&die_, &files_, nullptr);
    walk(die_, nullptr, 0);
    for (WantedAddress* address : own) {
      const std::vector<Dwarf_Die>& chain = chains_[address];
      // Each unit that has a copy of an inline function lists the one that the linker has kept.
      if (!address->names.empty() && address->names.back().line != 0) continue;
      std::vector<CodeName>& names = address->names;
      names.resize(std::max<std::size_t>(chain.size(), 1));
      for (std::size_t level = 0; level < chain.size(); ++level) {
        Dwarf_Die function = chain[level];
        if (names[level].function.empty()) names[level].function = name_of(function);
        if (level == 0) continue;
        names[level].is_inlined = true;
        set_place(dw_.dwarf_filesrc(files_, number_of(function, DW_AT_call_file), nullptr, nullptr),
                  number_of(function, DW_AT_call_line), names[level - 1]);
      }
      int number = 0;
      if (Dwarf_Line* line = dw_.dwarf_getsrc_die(&outline, address->offset); dw_.dwarf_lineno(line, &number) == 0)
        set_place(dw_.dwarf_linesrc(line, nullptr, nullptr), static_cast<Dwarf_Word>(number), names.back());
    }
  }

 private:
  static void set_place(const char* file, Dwarf_Word line, CodeName& name) {
    name.file = file != nullptr ? file : "";
    name.line = static_cast<std::uint32_t>(line);
  }

  std::vector<WantedAddress*> wanted_in(Dwarf_Die& die) const {
    std::vector<WantedAddress*> found;
    Dwarf_Addr base = 0, begin = 0, end = 0;
    for (std::ptrdiff_t next = 0; (next = dw_.dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
      // A linker leaves the functions that it has dropped at 0 or 1.
      for (WantedAddress& address : begin > 1 ? between(all_, begin, end) : Wanted()) found.push_back(&address);
    }
    return found;
  }

  /// `scope` is the nearest namespace, type or function around `parent`'s children.
  void walk(Dwarf_Die& parent, const Dwarf_Die* scope, int depth) {
    Dwarf_Die die{};
    for (int end = depth < 200 ? dw_.dwarf_child(&parent, &die) : 1; end == 0; end = dw_.dwarf_siblingof(&die, &die)) {
      const int tag = dw_.dwarf_tag(&die);
      const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
      const bool is_scope = tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
                            tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
      if (is_scope && scope != nullptr) scopes_.try_emplace(die.addr, *scope);
      const std::vector<WantedAddress*> inside = is_function ? wanted_in(die) : std::vector<WantedAddress*>();
      for (WantedAddress* address : inside) {
        std::vector<Dwarf_Die>& chain = chains_[address];
        if (tag == DW_TAG_subprogram) chain.clear();
        if (tag == DW_TAG_subprogram || !chain.empty()) chain.push_back(die);
      }
      // A function that has no wanted address may still hold a lambda that has.
      if (is_scope || tag == DW_TAG_lexical_block || !inside.empty()) walk(die, is_scope ? &die : scope, depth + 1);
    }
  }

  Dwarf_Word number_of(Dwarf_Die& die, unsigned name) const {
    Dwarf_Attribute attribute{};
    Dwarf_Word value = 0;
    return dw_.dwarf_formudata(dw_.dwarf_attr(&die, name, &attribute), &value) == 0 ? value : 0;
  }

  const char* text_of(Dwarf_Die& die, unsigned name) const {
    Dwarf_Attribute attribute{};
    return dw_.dwarf_formstring(dw_.dwarf_attr_integrate(&die, name, &attribute));
  }

  /// A function that no other unit can call has no mangled name, so its scopes are put before its own.
  std::string name_of(Dwarf_Die die, int depth = 0) {
    if (const char* mangled = text_of(die, DW_AT_linkage_name);
        mangled != nullptr && *mangled == '_' && (mangled[1] == 'Z' || mangled[1] == 'R'))
      return function_name(mangled);
    const char* own = text_of(die, DW_AT_name);
    std::string name = own != nullptr                            ? without_arguments(own)
                       : dw_.dwarf_tag(&die) == DW_TAG_namespace ? ""
                                                                 : "{unnamed}";
    for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification}) {
      Dwarf_Attribute attribute{};
      if (Dwarf_Die earlier{}; dw_.dwarf_formref_die(dw_.dwarf_attr(&die, link, &attribute), &earlier) != nullptr)
        die = earlier;
    }
    const auto scope = scopes_.find(die.addr);
    const std::string outer = scope != scopes_.end() && depth < 32 ? name_of(scope->second, depth + 1) : "";
    return outer.empty() || name.empty() ? outer + name : outer + "::" + name;
  }

  const LibDw& dw_ = libdw();
  Dwarf_Die die_;
  Wanted all_;
  Dwarf_Files* files_ = nullptr;
  std::unordered_map<const WantedAddress*, std::vector<Dwarf_Die>> chains_;
  std::unordered_map<const void*, Dwarf_Die> scopes_;
};

}  // namespace

bool has_libdw() { return libdw().library.is_whole(); }

void name_from_dwarf(const stacks::ElfFile& file, Wanted wanted) {
  if (!file.section(".debug_info") || !has_libdw()) return;
  const LibDw& dw = libdw();
  Dwarf* dwarf = dw.dwarf_begin(file.descriptor().get(), DWARF_C_READ);
  std::uint8_t type = 0;
  Dwarf_Die outline{}, split{};
  for (Dwarf_CU* unit = nullptr;
       dwarf != nullptr && dw.dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &outline, &split) == 0;) {
    if (type == DW_UT_compile || type == DW_UT_skeleton)
      Unit(type == DW_UT_skeleton && split.addr != nullptr ? split : outline, wanted).name_addresses(outline);
  }
  dw.dwarf_end(dwarf);
}

}  // namespace frametap::symbols
