/* A client of pd_inference_api.h: prints the first score that the digits model gives to a grey picture. */
#include <pd_inference_api.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    float pixels[28 * 28], scores[10] = {0};
    int32_t shape[] = {1, 1, 28, 28};
    for (int i = 0; i < 28 * 28; i++)
        pixels[i] = 0.5f;
    PD_Config *config = PD_ConfigCreate();
    /* Without an argument the path is Chinese, and in UTF-8 whatever the system does to command lines. */
    PD_ConfigSetModelDir(config, argc > 1 ? argv[1] : "\xe6\xa8\xa1\xe5\x9e\x8b");
    PD_ConfigSetCpuMathLibraryNumThreads(config, 2);
    PD_Predictor *predictor = PD_PredictorCreate(config);
    PD_Tensor *input = PD_PredictorGetInputHandle(predictor, "pixels");
    PD_Tensor *output = PD_PredictorGetOutputHandle(predictor, "fetch_name_0");
    PD_TensorReshape(input, 4, shape);
    PD_TensorCopyFromCpuFloat(input, pixels);
    PD_Bool ran = PD_PredictorRun(predictor);
    PD_TensorCopyToCpuFloat(output, scores);
    printf("%.4f\n", scores[0]);
    PD_TensorDestroy(input);
    PD_TensorDestroy(output);
    PD_PredictorDestroy(predictor);
    return !ran;
}
