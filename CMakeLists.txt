cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(LatentImaging)

# The three addresses, and scm_url in Resources/LatentImaging.json, await a public home.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_CONTRIBUTORS "LatentImaging contributors")
set(EXTENSION_DESCRIPTION "Maps how the brains of a cohort vary, and measures breast density and texture in mammograms. The code is under the MIT licence, and the bundled mammogram models are for research only, as their training data requires.")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")
set(EXTENSION_DEPENDS "PyTorch")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(Common)
add_subdirectory(MammoRisk)
add_subdirectory(ManifoldVAE)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
