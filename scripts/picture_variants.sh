#!/usr/bin/env bash
# picture_variants.sh FOLDER: saves one picture in every way that ImageMagick, GraphicsMagick, libtiff, libwebp, libjpeg,
# libheif and libavif offer, with ImageMagick's reading of each in FOLDER/expected. To compare Coracle's, then run
#
#     CORACLE_VARIANTS=FOLDER go test ./go/heif -run Variants -v
set -euo pipefail
# shellcheck source=scripts/packages.sh
. "$(dirname "$0")/packages.sh"
need "command -v convert-im6" imagemagick
need "command -v gm" graphicsmagick
need "command -v tiffcp" libtiff-tools
need "command -v cwebp" webp
need "command -v cjpeg" libjpeg-turbo-progs
need "command -v heif-enc" libheif-examples
need "command -v avifenc" libavif-bin
need "test -d /usr/share/fonts/truetype/dejavu" fonts-dejavu-core
install_needed
mkdir -p "${1:?usage: $0 FOLDER}/expected"
cd "$1"
im() { convert-im6 "$@"; }

im -size 203x61 xc:white -font DejaVu-Sans -pointsize 24 -fill '#203080' -annotate +8+40 'Invoice 4711' \
  -fill red -draw 'rectangle 180,5 198,20' -depth 8 colour.png
im colour.png -colorspace gray -threshold 50% ink.png
im colour.png -transparent white clear.png

for compression in none lzw zip rle jpeg zstd; do
  for type in Grayscale TrueColor; do im colour.png -type $type -compress $compression "im-$compression-$type.tif"; done
  im colour.png -colorspace cmyk -compress $compression "im-$compression-cmyk.tif"
  if [ $compression != jpeg ]; then
    im colour.png -type Palette -compress $compression "im-$compression-palette.tif"
    im colour.png -type TrueColor -depth 16 -compress $compression "im-$compression-16.tif"
    im clear.png -type TrueColorAlpha -compress $compression "im-$compression-alpha.tif"
  fi
  gm convert colour.png -type TrueColor -compress $compression "gm-$compression.tif"
done
im clear.png -type GrayscaleAlpha im-gray-alpha.tif
im colour.png -colorspace gray -depth 4 im-gray-4.tif
im colour.png -colorspace gray -depth 16 -define quantum:polarity=min-is-white im-gray-16.tif
im colour.png -colors 16 -type palette -depth 4 im-palette-4.tif
im colour.png -type TrueColor -define quantum:format=floating-point -depth 32 -compress zip im-float-32.tif
im colour.png -type TrueColor -define tiff:endian=msb -depth 16 im-big-endian-16.tif
im colour.png -colorspace cmyk -depth 16 im-cmyk-16.tif
for space in lab ycbcr; do im colour.png -colorspace $space "im-$space.tif"; done
for compression in fax group4 none lzw rle; do
  im ink.png -type bilevel -depth 1 -compress $compression "im-ink-$compression.tif"
  gm convert ink.png -type bilevel -compress $compression "gm-ink-$compression.tif"
done
copy() {
  local from=$1 options
  shift
  for options in "$@"; do
    # shellcheck disable=SC2086 # they are several words
    tiffcp $options "$from" "tiffcp-${from%.tif}${options//[ :]/}.tif"
  done
}
copy im-none-TrueColor.tif "-c lzw:2" "-c zip:2" "-c packbits" "-c jpeg -r 16" "-c jpeg:r -r 16" "-c jpeg -t" -t -B -8 "-r 1" \
  "-t -w 32 -l 32 -c lzw" "-p separate" "-p separate -c lzw" "-f lsb2msb" "-f lsb2msb -c lzw" "-c lzma"
copy im-none-Grayscale.tif "-c jpeg -r 16" "-c lzw:2" -t "-p separate"
copy im-ink-none.tif "-c g3" "-c g3:2d" "-c g3:fill" "-c g4" "-c g4 -r 8" "-c g4 -t" -t "-c g3 -f lsb2msb" "-c g4 -f lsb2msb" \
  "-f lsb2msb" "-c packbits -f lsb2msb"

for version in BMP BMP2 BMP3; do
  for type in TrueColor Palette Bilevel; do im colour.png -type $type "$version:im-$version-$type.bmp"; done
  im colour.png -colors 16 -compress none "$version:im-$version-16.bmp"
done
for layout in RGB565 RGB555 ARGB4444 ARGB1555; do im colour.png -type TrueColor -define bmp:subtype=$layout "im-$layout.bmp"; done
im clear.png -type TrueColorAlpha im-alpha.bmp
for from in colour ink clear; do gm convert $from.png "gm-$from.bmp"; done

echo "stands for a profile" >profile
for from in colour clear; do
  cwebp -quiet $from.png -o "lossy-$from.webp"
  cwebp -quiet -lossless $from.png -o "lossless-$from.webp"
  webpmux -set icc profile "lossless-$from.webp" -o "profile-$from.webp" 2>/dev/null
  heif-enc -q 90 $from.png -o $from.heic >/dev/null
  avifenc $from.png $from.avif >/dev/null
done
cwebp -quiet -alpha_method 0 clear.png -o plain-alpha.webp
img2webp colour.png ink.png -o animated.webp 2>/dev/null
avifenc -d 10 -y 420 colour.png ten-bits.avif >/dev/null

for options in "-sample "{1x1,2x1,1x2,2x2,4x1,4x2,1x4,3x1,"2x2,2x1,1x1"} -arithmetic "-progressive -restart 1" "-restart 1B" -rgb "-gray -progressive"; do
  # shellcheck disable=SC2086
  im colour.png ppm:- | cjpeg -quality 95 $options >"cjpeg${options// /}.jpg"
done
im colour.png -colorspace cmyk im-cmyk.jpg

for file in *.*; do im "${file}[0]" -colorspace srgb -background white -alpha remove "PNG24:expected/$file.png"; done
