#include "inject/core/system/interpose.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "inject/core/system/loaded_libraries.h"

namespace cuprof::inject {
namespace {

using Address = ElfW(Addr);

std::span<const ElfW(Phdr)> segments_of(const dl_phdr_info& object) {
  return {object.dlpi_phdr, object.dlpi_phnum};
}

// The rights that the loader left on the page, or PROT_NONE if it is not this object's.
int rights_at(const dl_phdr_info& object, Address address, Address page_mask) {
  int rights = PROT_NONE;
  for (const ElfW(Phdr) & segment : segments_of(object)) {
    const Address start = object.dlpi_addr + segment.p_vaddr;
    const Address end = start + segment.p_memsz;
    if (segment.p_type == PT_GNU_RELRO && address >= (start & page_mask) &&
        address < (end & page_mask)) {
      return PROT_READ;
    }
    if (segment.p_type == PT_LOAD && address >= start && address < end) {
      rights = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
               ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    }
  }
  return rights;
}

void overwrite(const dl_phdr_info& object, Address* word, Address value) {
  const auto page_bytes = static_cast<Address>(sysconf(_SC_PAGESIZE));
  const auto address = reinterpret_cast<Address>(word);
  const int rights = rights_at(object, address, ~(page_bytes - 1));
  void* page = reinterpret_cast<void*>(address & ~(page_bytes - 1));
  const bool writable = (rights & PROT_WRITE) != 0;
  if (rights == PROT_NONE || (!writable && mprotect(page, page_bytes, rights | PROT_WRITE) != 0))
    return;
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
  if (!writable) mprotect(page, page_bytes, rights);
}

bool binds_a_function(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__aarch64__)
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#endif
}

std::array<std::span<const ElfW(Rela)>, 2> relocations_of(const dl_phdr_info& object) {
  std::array<Address, DT_JMPREL + 1> values{};
  size_t relative = 0;
  for (const ElfW(Phdr) & segment : segments_of(object)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL) values[entry->d_tag] = entry->d_un.d_val;
      if (entry->d_tag == DT_RELACOUNT) relative = entry->d_un.d_val;
    }
  }
  const auto table = [&](Address start, size_t bytes) {
    // The loader has made the address absolute, unless the section is read-only.
    if (start < object.dlpi_addr) start += object.dlpi_addr;
    return std::span(reinterpret_cast<const ElfW(Rela)*>(start), bytes / sizeof(ElfW(Rela)));
  };
  const auto data = table(values[DT_RELA], values[DT_RELASZ]);
  // The relative ones come first, by the million in a framework.
  return {table(values[DT_JMPREL], values[DT_PLTRELSZ]),
          data.subspan(std::min(relative, data.size()))};
}

void rewrite_slots(const dl_phdr_info& object, std::span<const Redirect> redirects) {
  for (const auto table : relocations_of(object)) {
    for (const ElfW(Rela) & relocation : table) {
      if (!binds_a_function(relocation)) continue;
      auto* slot = reinterpret_cast<Address*>(object.dlpi_addr + relocation.r_offset);
      for (const Redirect& redirect : redirects) {
        if (redirect.original && *slot == reinterpret_cast<Address>(redirect.original)) {
          overwrite(object, slot, reinterpret_cast<Address>(redirect.replacement));
        }
      }
    }
  }
}

// The address of one of the tables that the dynamic section names.
Address table_of(const dl_phdr_info& object, ElfW(Sxword) tag) {
  for (const ElfW(Phdr) & segment : segments_of(object)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      const Address start = entry->d_un.d_ptr;
      if (entry->d_tag == tag) return start < object.dlpi_addr ? start + object.dlpi_addr : start;
    }
  }
  return 0;
}

// By name, since in a program at a fixed address a function's address may be that of its own stub.
Address* slot_of(const dl_phdr_info& object, const char* name) {
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(table_of(object, DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(table_of(object, DT_STRTAB));
  for (const auto table : relocations_of(object)) {
    for (const ElfW(Rela) & relocation : table) {
      if (binds_a_function(relocation) &&
          std::strcmp(names + symbols[ELF64_R_SYM(relocation.r_info)].st_name, name) == 0)
        return reinterpret_cast<Address*>(object.dlpi_addr + relocation.r_offset);
    }
  }
  return nullptr;
}

bool holds(const dl_phdr_info& object, Address address) {
  return rights_at(object, address, ~Address{0}) != PROT_NONE;
}

// Calls use(object, slot) if the object that holds `inside` imports `name`.
void with_slot(const void* inside, const char* name, auto&& use) {
  auto visit = [&](const dl_phdr_info& object) {
    if (!holds(object, reinterpret_cast<Address>(inside))) return 0;
    if (Address* slot = slot_of(object, name)) use(object, slot);
    return 1;
  };
  for_each_library(visit);
}

}  // namespace

void interpose_import(const void* inside, const char* name, void* replacement,
                      std::atomic<void*>& original) {
  with_slot(inside, name, [&](const dl_phdr_info& object, Address* slot) {
    if (holds(object, *slot)) return;
    original = reinterpret_cast<void*>(*slot);
    overwrite(object, slot, reinterpret_cast<Address>(replacement));
  });
}

void bind_import(const void* inside, const char* name, void* replacement) {
  with_slot(inside, name, [&](const dl_phdr_info& object, Address* slot) {
    overwrite(object, slot, reinterpret_cast<Address>(replacement));
  });
}

void bind_import_in(bool (*is_chosen)(std::string_view path), const char* name, void* replacement) {
  auto visit = [&](const dl_phdr_info& object) {
    if (Address* slot = is_chosen(object.dlpi_name) ? slot_of(object, name) : nullptr)
      overwrite(object, slot, reinterpret_cast<Address>(replacement));
    return 0;
  };
  for_each_library(visit);
}

void interpose(std::span<const Redirect> redirects) {
  for (const Redirect& redirect : redirects) {
    // A function can have several names, as _exit and _Exit. Each rewrite uncovers the next.
    for (const void* last = nullptr; redirect.original;) {
      Dl_info found{};
      void* symbol = nullptr;
      dladdr1(redirect.original, &found, &symbol, RTLD_DL_SYMENT);
      if (found.dli_saddr != redirect.original || std::exchange(last, symbol) == symbol) break;
      for_each_library([&](const dl_phdr_info& object) {
        overwrite(object, &static_cast<ElfW(Sym)*>(symbol)->st_value,
                  reinterpret_cast<Address>(redirect.replacement) - object.dlpi_addr);
        return 0;
      });
    }
  }
  // The last dladdr1 has waited for any dlopen that might still be binding an original.
  for_each_library([&](const dl_phdr_info& object) {
    rewrite_slots(object, redirects);
    return 0;
  });
}

}  // namespace cuprof::inject
