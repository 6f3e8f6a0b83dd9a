#include "symbols/cfi_scan.h"

#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	REGISTER_NUMBER_MAX = 255,
	SAVED_STATES_MAX = 64,
	CIES_MAX = 1 << 20,
	ENCODING_FORMAT = 0x0f,
	ENCODING_BASE = 0x70,
	/* What is kept of a CIE: the encoding of its FDEs' addresses, and these. */
	CIE_USABLE = 0x100,
	CIE_SIZED_AUGMENTATION = 0x200,
};

uint64_t cfi_read_pointer(const struct cfi_bytes *section, struct bytes *in, uint8_t encoding)
{
	uint64_t value = 0;

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		value = section->address + (uint64_t)(in->at - section->data);
	else if (encoding & ENCODING_BASE)
		in->overrun = true;

	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		value += bytes_number(in, section->file->word_bytes);
		break;
	case DW_EH_PE_udata4:
		value += bytes_number(in, 4);
		break;
	case DW_EH_PE_sdata4:
		value += (uint64_t)(int32_t)bytes_number(in, 4);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value += bytes_number(in, 8);
		break;
	default:
		in->overrun = true;
	}
	return section->file->word_bytes == 4 ? (uint32_t)value : value;
}

/* r: a register. n: a number. b: a block. a: an address. A digit: that many bytes. */
static const char *const operands[DW_CFA_advance_loc] = {
	[DW_CFA_nop] = "",
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static bool skip_operands(const struct cfi_bytes *section, struct bytes *in, const char *kinds,
			  uint8_t encoding)
{
	for (; *kinds; kinds++) {
		if (*kinds == 'a')
			cfi_read_pointer(section, in, encoding);
		else if (*kinds == 'b')
			bytes_take(in, bytes_varint(in));
		else if (*kinds <= '9')
			bytes_take(in, (size_t)(*kinds - '0'));
		else if (bytes_varint(in) > REGISTER_NUMBER_MAX && *kinds == 'r')
			return false;
	}
	return !in->overrun;
}

static bool is_modest(const struct cfi_bytes *section, struct bytes in, uint8_t encoding)
{
	int saved_states = 0;

	while (bytes_left(&in)) {
		uint8_t code = *in.at++;

		/* The commonest instructions hold their first operand in their low six bits. */
		if (code >= DW_CFA_advance_loc) {
			if (code >= DW_CFA_offset && code < DW_CFA_restore)
				bytes_varint(&in);
			continue;
		}
		saved_states += (code == DW_CFA_remember_state) - (code == DW_CFA_restore_state);
		if (saved_states > SAVED_STATES_MAX || !operands[code] ||
		    !skip_operands(section, &in, operands[code], encoding))
			return false;
	}
	return true;
}

static void screen_program(const struct cfi_bytes *section, struct bytes program, uint8_t encoding)
{
	/* libdw gives up at an instruction that it does not know. */
	if (!is_modest(section, program, encoding))
		section->data[program.at - section->data] = DW_CFA_high_user;
}

static uint64_t scan_cie(const struct cfi_bytes *section, const Dwarf_CIE *cie)
{
	struct bytes in = bytes_of(cie->augmentation_data, cie->augmentation_data_size);
	bool is_sized = cie->augmentation[0] == 'z';
	uint8_t encoding = DW_EH_PE_absptr;

	for (const char *letter = cie->augmentation + is_sized; *letter; letter++) {
		if (*letter == 'R')
			encoding = (uint8_t)bytes_number(&in, 1);
		else if (*letter == 'L')
			bytes_take(&in, 1);
		else if (*letter == 'P')
			cfi_read_pointer(section, &in, bytes_number(&in, 1) & ENCODING_FORMAT);
		else if (*letter != 'S')
			return 0;
	}
	if (in.overrun || cie->initial_instructions > cie->initial_instructions_end)
		return 0;
	screen_program(section,
		       (struct bytes){ cie->initial_instructions, cie->initial_instructions_end },
		       encoding);
	return CIE_USABLE | (is_sized ? CIE_SIZED_AUGMENTATION : 0) | encoding;
}

static bool scan_fde(const struct cfi_bytes *section, const Dwarf_FDE *fde, uint64_t cie,
		     struct range *function)
{
	if (!cie || !fde->start || fde->start > fde->end)
		return false;

	struct bytes in = { fde->start, fde->end };

	function->start = cfi_read_pointer(section, &in, (uint8_t)cie);
	function->end = function->start + cfi_read_pointer(section, &in, cie & ENCODING_FORMAT);
	if (cie & CIE_SIZED_AUGMENTATION)
		bytes_take(&in, bytes_varint(&in));
	if (in.overrun)
		return false;
	screen_program(section, in, (uint8_t)cie);
	/* Linkers move the entries of discarded functions to address 0. */
	return function->start != 0;
}

void cfi_scan(const struct cfi_bytes *section, struct ranges *functions)
{
	Elf_Data data = { .d_buf = section->data, .d_size = section->size, .d_type = ELF_T_BYTE };
	CLEANUP(map_free) struct map cies = { 0 };
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset = 0, next;

	for (; offset < section->size &&
	       dwarf_next_cfi(section->file->header.e_ident, &data, section->is_eh_frame, offset,
			      &next, &entry) == 0;
	     offset = next) {
		struct range function;

		if (dwarf_cfi_cie_p(&entry)) {
			uint64_t cie = scan_cie(section, &entry.cie);

			if (cie && (cies.count == CIES_MAX || !map_put(&cies, offset, cie)))
				break;
		} else if (scan_fde(section, &entry.fde, map_get(&cies, entry.fde.CIE_pointer),
				    &function) &&
			   !ranges_add(functions, function.start, function.end,
				       section->address + offset)) {
			break;
		}
	}
	/* What was not screened must not be found. */
	if (offset < section->size)
		memset(section->data + offset, 0, section->size - offset);
	ranges_sort(functions);
}
