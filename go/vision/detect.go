package vision

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// Detector finds objects, or the parts of a page.
type Detector struct {
	network
	minScore   float32
	heads      *picoHeads // nil if the model decodes its own boxes
	fractional bool       // a model that is not told the picture's size gives boxes as fractions of its input's
	tidying    tidying
}

// Object is one thing that a [Detector] found.
type Object struct {
	Class
	Box image.Rectangle // within the picture
}

// Instance is an [Object] with all else that the model says of it.
type Instance struct {
	Object
	// Corners are those of a rotated box, which Box lies around. For other models they are Box's, clockwise from the top left.
	Corners [4]image.Point
	// Mask has the bounds of Box, and is opaque on the object. It is nil unless the model segments instances.
	Mask *image.Alpha
	// Keypoints are in the model's order. They are nil unless it estimates poses.
	Keypoints []Keypoint
}

// Keypoint is a joint or a landmark, in the picture's pixels.
type Keypoint struct{ X, Y, Score float32 }

// box is left, top, right and bottom, in the pixels of the picture, counted from its corner.
type box [4]float32

func (b box) area() float32 { return max(b[2]-b[0], 0) * max(b[3]-b[1], 0) }

func (b box) shared(other box) float32 {
	return box{max(b[0], other[0]), max(b[1], other[1]), min(b[2], other[2]), min(b[3], other[3])}.area()
}

func (b box) overlap(other box) float32 {
	return b.shared(other) / (b.area() + other.area() - b.shared(other))
}

// candidate is a result in the model's own terms.
type candidate struct {
	class     int
	score     float32
	order     [2]float32 // the lowest comes first
	box       box
	corners   []float32           // of a rotated box
	covers    func(x, y int) bool // if there is a mask
	keypoints []Keypoint
}

// OpenDetector loads a model of PaddleDetection or PaddleX.
func OpenDetector(model string, options ...paddle.Option) (*Detector, error) {
	f, err := openFolder(model, options)
	if err != nil {
		return nil, err
	}
	if err := f.expect(findingObjects); err != nil {
		return nil, err
	}
	y := &f.yaml
	if y.PreProcess.Transforms != nil || y.PostProcess.Name != "" || len(y.PostProcess.Others) > 0 {
		return nil, errorf(paddle.ErrUnsupported, "%s: PreProcess and PostProcess are not implemented for a detector, whose steps are under Preprocess", f.yamlName)
	}
	d := &Detector{network: network{labels: y.Labels}, minScore: or(y.Threshold, 0.5), fractional: y.Arch == "SSD" || y.Arch == "Face"}
	if y.Arch == "PicoDet" {
		d.heads = &picoHeads{y.Strides, cmp.Or(y.NMS.Overlap, 0.5), cmp.Or(max(y.NMS.Keep, 0), 100)}
	}
	if d.tidying, err = tidyingOf(y); err != nil {
		return nil, within(f.yamlName, err)
	}
	if err := d.open(f, y.Preprocess, y.detectorStep, options); err != nil {
		return nil, err
	}
	return d, nil
}

// Detect gives the objects that score above minScore, which for 0 is the YAML's threshold. They come best first, or in
// reading order if the model gives one.
func (d *Detector) Detect(ctx context.Context, picture image.Image, minScore float32) ([]Object, error) {
	instances, err := d.find(ctx, picture, minScore, false)
	if err != nil {
		return nil, err
	}
	objects := make([]Object, len(instances))
	for i := range instances {
		objects[i] = instances[i].Object
	}
	return objects, nil
}

// Instances is [Detector.Detect] with rotated boxes, masks and keypoints. A top-down pose model takes the picture for
// one person, so give it a crop. Its one instance has the mean score of its keypoints, and only an explicit minScore applies.
func (d *Detector) Instances(ctx context.Context, picture image.Image, minScore float32) ([]Instance, error) {
	return d.find(ctx, picture, minScore, true)
}

func (d *Detector) find(ctx context.Context, picture image.Image, minScore float32, withMasks bool) ([]Instance, error) {
	outputs, l, err := d.run(ctx, picture)
	if err != nil {
		return nil, err
	}
	found, err := d.decode(outputs, l, minScore)
	if err != nil {
		return nil, err
	}
	found = d.tidying.apply(found)
	slices.SortStableFunc(found, func(a, b candidate) int { return slices.Compare(a.order[:], b.order[:]) })
	instances := []Instance{}
	for _, c := range found {
		if !withMasks {
			c.covers = nil
		}
		if instance := d.place(&c, picture.Bounds()); !instance.Box.Empty() {
			instances = append(instances, instance)
		}
	}
	return instances, nil
}

func (d *Detector) place(c *candidate, bounds image.Rectangle) Instance {
	point := func(x, y float32) image.Point {
		whole := func(at float32, side int) int { return min(max(int(math.Round(min(float64(at), MaxPixels))), 0), side) }
		return image.Pt(whole(x, bounds.Dx()), whole(y, bounds.Dy())).Add(bounds.Min)
	}
	r := image.Rectangle{point(c.box[0], c.box[1]), point(c.box[2], c.box[3])}
	instance := Instance{
		Object:  Object{Class{c.class, label(d.labels, c.class), c.score}, r},
		Corners: [4]image.Point{r.Min, {r.Max.X, r.Min.Y}, r.Max, {r.Min.X, r.Max.Y}},
	}
	for i := range len(c.corners) / 2 {
		instance.Corners[i] = point(c.corners[2*i], c.corners[2*i+1])
	}
	for _, k := range c.keypoints {
		instance.Keypoints = append(instance.Keypoints, Keypoint{k.X + float32(bounds.Min.X), k.Y + float32(bounds.Min.Y), k.Score})
	}
	if c.covers != nil && !r.Empty() {
		instance.Mask = image.NewAlpha(r)
		first := r.Min.Sub(bounds.Min)
		for i := range instance.Mask.Pix {
			if c.covers(first.X+i%r.Dx(), first.Y+i/r.Dx()) {
				instance.Mask.Pix[i] = math.MaxUint8
			}
		}
	}
	return instance
}

// Close waits for the calls in progress and frees the model.
func (d *Detector) Close() error { return d.model.Close() }
