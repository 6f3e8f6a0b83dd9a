/* The files of page/, which `embed` joins at build time. A hash is SHA-256, in base 64. */
#pragma once

extern const unsigned char page_script[], page_style[];
extern const char page_script_hash[], page_style_hash[];
