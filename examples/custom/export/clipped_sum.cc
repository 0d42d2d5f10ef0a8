// The operator as its author wrote it for Paddle: Out = clip(X + sum(Ys) + Bias, low, high), and how many were clipped.
#include "paddle/extension.h"

#include <algorithm>

using Shape = std::vector<int64_t>;

std::vector<paddle::Tensor> Forward(const paddle::Tensor &x, const std::vector<paddle::Tensor> &ys,
                                    const paddle::optional<paddle::Tensor> &bias, float low, float high)
{
    auto out = paddle::empty_like(x), clipped = paddle::zeros({1}, paddle::DataType::INT64, x.place());
    for (int64_t i = 0; i < x.numel(); i++) {
        float sum = x.data<float>()[i] + (bias ? bias->data<float>()[0] : 0);
        for (const auto &y : ys)
            sum += y.data<float>()[i];
        out.data<float>()[i] = std::min(std::max(sum, low), high);
        clipped.data<int64_t>()[0] += sum < low || sum > high;
    }
    return {out, clipped};
}

std::vector<Shape> Shapes(const Shape &x, const std::vector<Shape> &, const paddle::optional<Shape> &)
{
    return {x, {1}};
}

std::vector<paddle::DataType> Types(const paddle::DataType &x, const std::vector<paddle::DataType> &,
                                    const paddle::optional<paddle::DataType> &)
{
    return {x, paddle::DataType::INT64};
}

PD_BUILD_OP(clipped_sum)
    .Inputs({"X", paddle::Vec("Ys"), paddle::Optional("Bias")})
    .Attrs({"low: float", "high: float"})
    .Outputs({"Out", "Clipped"})
    .SetKernelFn(PD_KERNEL(Forward))
    .SetInferShapeFn(PD_INFER_SHAPE(Shapes))
    .SetInferDtypeFn(PD_INFER_DTYPE(Types));
