// RDKit has no C interface in Debian, so this file is one. No exception leaves it.
#include "server/chemistry/rdkit.h"

#include <GraphMol/FileParsers/FileParsers.h>
#include <GraphMol/RDKitBase.h>
#include <GraphMol/SmilesParse/SmilesParse.h>
#include <GraphMol/SmilesParse/SmilesWrite.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <sstream>

namespace {

using namespace RDKit;
using Molecule = std::unique_ptr<RWMol>;

struct TooLarge {
    const char *what;
    int limit;
};

void check_limit(long long count, int limit, const char *what) {
    if (count > limit) throw TooLarge{what, limit};
}

Molecule parse_smiles(std::string_view text) {
    check_limit(text.size(), MAX_SMILES_BYTES, "bytes of SMILES");
    // The parser stops at any other character, and succeeds with what it has.
    if (!std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; }))
        return nullptr;
    // All that may follow a space is the extension of a CXSMILES, between bars.
    size_t space = text.find(' ');
    if (space != text.npos && (!space || text.substr(space, 2) != " |" || text.back() != '|'))
        return nullptr;
    SmilesParserParams params;
    params.sanitize = params.removeHs = params.parseName = false;
    return Molecule(text.empty() ? nullptr : SmilesToMol(std::string(text), params));
}

// RDKit makes room for as many atoms as a V3000 block declares, before it reads any.
void check_declared_atoms(const std::string &text) {
    std::istringstream lines(text);
    std::string line;
    for (int i = 0; i < 4; i++) std::getline(lines, line);
    if (line.find("V3000") == line.npos) return;
    for (int i = 0; i < 2; i++) std::getline(lines, line);
    std::istringstream words(line);
    std::string word;
    long long atoms, bonds;
    if (!(words >> word >> word >> word >> atoms >> bonds) || atoms < 0)
        throw std::runtime_error("its sixth line is not a V3000 counts line");
    check_limit(atoms, MAX_ATOMS, "atoms");
}

Molecule parse_molfile(const std::string &text) {
    check_limit(text.size(), MAX_MOLFILE_BYTES, "bytes of molfile");
    check_declared_atoms(text);
    return Molecule(MolBlockToMol(text, /*sanitize=*/false, /*removeHs=*/false));
}

// Finding the rings takes up to half a nanosecond × rings × atoms², so a large molecule may have
// fewer. The independent rings are counted by the bonds that a spanning forest leaves over.
void check_rings(const RWMol &molecule) {
    long long atoms = molecule.getNumAtoms(), bonds = molecule.getNumBonds();
    int most = std::min<long long>(MAX_RINGS, 10'000'000'000 / (atoms * atoms));
    std::vector<int> fragment_of;
    if (bonds > most)
        check_limit(bonds - atoms + MolOps::getMolFrags(molecule, fragment_of), most, "rings");
}

template <typename Test> bool any_atom(RWMol &molecule, Test test) {
    for (const Atom *atom : molecule.atoms())
        if (test(atom)) return true;
    return false;
}

// The steps of RDKit's sanitizeMol, but that an unusual valence is returned and not thrown.
// Aromaticity is perceived afresh, so it does not matter how the rings were drawn.
bool sanitize(RWMol &molecule) {
    if (any_atom(molecule, [](const Atom *atom) { return atom->getAtomicNum() == 1; })) {
        MolOps::RemoveHsParameters params;
        params.updateExplicitCount = true;
        MolOps::removeHs(molecule, params, /*sanitize=*/false);
    }
    MolOps::cleanUp(molecule);
    bool unusual_valence = false;
    try {
        molecule.updatePropertyCache(/*strict=*/true);
    } catch (const AtomValenceException &) {
        unusual_valence = true;
        molecule.updatePropertyCache(/*strict=*/false);
    }
    MolOps::symmetrizeSSSR(molecule);
    MolOps::Kekulize(molecule);
    MolOps::assignRadicals(molecule);
    MolOps::setAromaticity(molecule);
    MolOps::adjustHs(molecule);
    return unusual_valence;
}

std::string canonical_smiles(RWMol &molecule) {
    // Only stereocentres need these steps, which take a tenth of the time.
    if (any_atom(molecule, [](const Atom *atom) { return atom->getChiralTag(); })) {
        MolOps::setConjugation(molecule);
        MolOps::setHybridization(molecule);
        MolOps::cleanupChirality(molecule);
    }
    MolOps::assignStereochemistry(molecule, /*cleanIt=*/true);
    return MolToSmiles(molecule);
}

std::string atom_label(const Atom *atom) {
    std::string label = atom->getAtomicNum() ? atom->getSymbol() : "*";
    int charge = atom->getFormalCharge();
    if (charge) label += charge > 0 ? '+' : '-';
    if (std::abs(charge) > 1) label += std::to_string(std::abs(charge));
    return label;
}

// RDKit's name for the bond's type, in lower case.
const char *bond_label(const Bond *bond) {
    switch (bond->getBondType()) {
    case Bond::SINGLE:
        return "single";
    case Bond::DOUBLE:
        return "double";
    case Bond::TRIPLE:
        return "triple";
    case Bond::QUADRUPLE:
        return "quadruple";
    case Bond::AROMATIC:
        return "aromatic";
    case Bond::DATIVE:
        return "dative";
    case Bond::HYDROGEN:
        return "hydrogen";
    case Bond::ZERO:
        return "zero";
    default: // the two notations have no other types but those of queries
        return "unspecified";
    }
}

void visit(RWMol &molecule, const molecule_visitor *visitor) {
    check_limit(molecule.getNumAtoms(), MAX_ATOMS, "atoms");
    check_rings(molecule);
    bool unusual_valence = sanitize(molecule);

    // Hydrogens that are isotopes, or that fix a double bond's sides, are still atoms here.
    constexpr uint32_t HYDROGEN = UINT32_MAX;
    std::vector<uint32_t> position(molecule.getNumAtoms(), HYDROGEN);
    uint32_t heavy_atoms = 0;
    for (const Atom *atom : molecule.atoms()) {
        if (atom->getAtomicNum() == 1) continue;
        position[atom->getIdx()] = heavy_atoms++;
        visitor->atom(visitor->closure, atom_label(atom).c_str());
    }
    for (const Bond *bond : molecule.bonds()) {
        uint32_t from = position[bond->getBeginAtomIdx()], to = position[bond->getEndAtomIdx()];
        if (from != HYDROGEN && to != HYDROGEN)
            visitor->bond(visitor->closure, from, to, bond_label(bond));
    }
    if (molecule.getNumAtoms() > MAX_CANONICAL_ATOMS || (visitor->skip_smiles && !unusual_valence))
        visitor->end(visitor->closure, nullptr, unusual_valence);
    else
        visitor->end(visitor->closure, canonical_smiles(molecule).c_str(), unusual_valence);
}

bool refuse(molecule_notation notation, const char *text, const char *reason, failure *why) {
    int length = std::min<size_t>(strcspn(reason, "\n"), 300);
    if (notation == NOTATION_SMILES)
        return failure_set(why, FAILURE_INVALID, "invalid_molecule",
                           "The SMILES \"%.200s\" cannot be read: %.*s.", text, length, reason);
    return failure_set(why, FAILURE_INVALID, "invalid_molecule",
                       "The molfile cannot be read: %.*s.", length, reason);
}

} // namespace

// RDKit 2022.09 does not free its part-built molecule after some faults in a molfile. This tells
// the leak sanitizer, in the builds that have one.
extern "C" const char *__lsan_default_suppressions() { return "leak:libRDKitFileParsers"; }

bool molecule_read(molecule_notation notation, const char *text, const molecule_visitor *visitor,
                   failure *why) {
    if (!*text) return refuse(notation, text, "it is empty", why);
    try {
        Molecule molecule = notation == NOTATION_SMILES ? parse_smiles(text) : parse_molfile(text);
        if (!molecule) return refuse(notation, text, "its syntax is wrong", why);
        if (!molecule->getNumAtoms()) return refuse(notation, text, "it has no atoms", why);
        visit(*molecule, visitor);
        return true;
    } catch (const TooLarge &excess) {
        return failure_set(
            why, FAILURE_LIMIT, "molecule_too_large",
            "The molecule has more than %d %s, which is the limit for it. Send it as "
            "\"nodes\" and \"edges\".",
            excess.limit, excess.what);
    } catch (const std::bad_alloc &) {
        return failure_no_memory(why);
    } catch (const KekulizeException &) {
        return refuse(notation, text,
                      "its aromatic atoms have no Kekulé form. An [nH] may lack its hydrogen", why);
    } catch (const std::exception &error) {
        return refuse(notation, text, error.what(), why);
    } catch (...) {
        return refuse(notation, text, "RDKit gives no reason", why);
    }
}

bool reads_as_smiles(const char *text) {
    try {
        return parse_smiles(text) != nullptr;
    } catch (...) {
        return false;
    }
}
