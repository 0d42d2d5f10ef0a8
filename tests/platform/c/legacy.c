/* A client of paddle_c_api.h: prints the first score that the digits model gives to a grey picture. */
#include <paddle_c_api.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    float pixels[28 * 28], scores[10] = {0};
    for (int i = 0; i < 28 * 28; i++)
        pixels[i] = 0.5f;
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModel(config, argv[argc - 1], NULL);
    PD_Predictor *predictor = PD_NewPredictor(config);
    PD_ZeroCopyTensor *tensor = PD_NewZeroCopyTensor();
    PD_ZeroCopyTensorRename(tensor, "pixels");
    PD_ZeroCopyTensorReshape(tensor, (int[]){1, 1, 28, 28}, 4);
    PD_ZeroCopyTensorSetFloat(tensor, pixels, sizeof pixels / sizeof *pixels);
    PD_SetZeroCopyInput(predictor, tensor);
    PD_ZeroCopyRun(predictor);
    PD_ZeroCopyTensorRename(tensor, "fetch_name_0");
    PD_GetZeroCopyOutput(predictor, tensor);
    bool ran = PD_ZeroCopyTensorGetFloat(tensor, scores, 10);
    printf("%.4f\n", scores[0]);
    PD_DeleteZeroCopyTensor(tensor);
    PD_DeletePredictor(predictor);
    PD_DeleteAnalysisConfig(config);
    return !ran;
}
