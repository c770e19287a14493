# Debian and Ubuntu put RDKit's headers in a folder of their own.
RDKIT_INCLUDE ?= /usr/include/rdkit
RDKIT_LIBRARIES := -lRDKitFileParsers -lRDKitSmilesParse -lRDKitGraphMol -lRDKitRDGeneral
LIBRARIES += $(RDKIT_LIBRARIES)

$(BUILD)/objects/server/chemistry/rdkit.cpp.o: COMMON_FLAGS += -isystem $(RDKIT_INCLUDE)
$(BUILD)/objects/server/chemistry/allocator.cpp.o: COMMON_FLAGS += $(if $(SANITIZE),-DSANITIZED)
